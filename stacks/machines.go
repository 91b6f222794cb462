package stacks

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/native"
)

// machines are the cluster's VMs and scale sets. What the cluster lacks is nil.
type machines struct {
	publicKeys     []string
	masters        *components.MasterSet
	masterScaleSet *components.NodePool
	pools          map[string]*components.NodePool
	jumpHost       *components.VM
	// beforeWorkers is the gate after which workers start to join.
	beforeWorkers []pulumi.Resource
	nodesEpoch    pulumi.StringInput
}

func (b *build) addMasters() error {
	boot, err := b.distribution.MasterBoot(b.provisioned)
	if err != nil {
		return err
	}
	if managed, is := b.managed(); is {
		return b.addManagedMasters(managed, boot)
	}
	setup := b.mastersSetup()
	if err := b.boot(&setup, "masters", "masters", boot); err != nil {
		return err
	}
	if next := b.next.MasterScaleSet; next != nil {
		pool := change.MastersAsPool(b.Cluster.Masters)
		b.masterScaleSet, err = b.addScaleSet(pool, native.Deref(native.Deref(b.last).MasterScaleSet), *next, setup)
		return err
	}
	return b.addMasterSet(components.MasterSetArgs{Setup: setup}, "")
}

func (b *build) addMasterSet(args components.MasterSetArgs, availabilitySet string) (err error) {
	args.Placement = b.placement
	for index, slot := range b.slots {
		args.Masters = append(args.Masters, components.Master{
			Name: b.next.Masters[index].Name, Machine: b.machine(slot.Shape), AvailabilitySet: availabilitySet, Rebuilds: slot.Rebuilds,
		})
	}
	b.masters, err = components.NewMasterSet(b.ctx, b.needs.Names.Masters, args, b.inGroup...)
	return err
}

func (b *build) addManagedMasters(managed distro.Managed, boot distro.Boot) error {
	// A reverted change comes back to the old list of expected nodes, but never to an old epoch. So the last gate runs
	// again, and removes the nodes that joined meanwhile before their machines are deleted.
	epoch, err := random.NewRandomId(b.ctx, "roster-epoch", &random.RandomIdArgs{
		ByteLength: pulumi.Int(8), Keepers: pulumi.StringMap{"roster": pulumi.String(spec.Digest(fmt.Sprint(b.expected())))},
	})
	if err != nil {
		return err
	}
	b.nodesEpoch, b.beforeMachines = epoch.Hex, append(b.beforeMachines, epoch)

	args := components.MasterSetArgs{Setup: b.mastersSetup(), Join: func(member components.Member) (components.Script, error) {
		return script(managed.MemberGate(b.provisioned, distro.Member(member)))
	}}
	args.CustomData = b.known(boot.CustomData)
	// An availability set is tied to the hardware of its first VM, which another size may not fit.
	shape := change.PoolShape(change.MastersAsPool(b.Cluster.Masters))
	if err := b.addMasterSet(args, b.needs.Names.Masters+"-"+shape.Digest()[:6]); err != nil {
		return err
	}

	gate := components.Gate{Name: b.needs.Names.Masters + "-configure", After: b.masters.Gates, Epoch: b.known("")}
	installed := &distro.InstalledAddons{KubernetesVersion: b.Cluster.KubernetesVersion}
	if b.last == nil {
		installed = nil
	}
	if gate.Script, err = script(managed.ConfigureGate(b.provisioned, managed.PlanAddons(installed))); err != nil {
		return err
	}
	if b.last == nil {
		// All else in a new cluster starts once its first master runs: a worker tries until its token is there.
		gate.After = gate.After[:1]
	}
	configure, err := b.masters.AddGate(gate)
	b.beforeWorkers = gate.After
	if b.last != nil {
		// In a running one, workers must never be ahead of a master.
		b.beforeWorkers = []pulumi.Resource{configure}
	}
	return err
}

func (b *build) expected() (expected distro.ExpectedNodes) {
	expected.Masters = b.next.MasterNames()
	for _, name := range b.Cluster.PoolNames() {
		pool, entry := b.Cluster.Pools[name], b.next.Pools[name]
		expected.Workers = append(expected.Workers, entry.VMs...)
		if pool.Kind != spec.ScaleSet {
			continue
		}
		set := distro.ExpectedScaleSet{Pool: name, Prefix: entry.Name + "-", AtLeast: pool.Count}
		if pool.Spot {
			set.AtLeast = 0
		} else if pool.Autoscales() {
			set.AtLeast = pool.Autoscaling.Min
		}
		expected.ScaleSets = append(expected.ScaleSets, set)
	}
	return expected
}

func (b *build) addPools() error {
	b.pools = map[string]*components.NodePool{}
	for _, name := range b.Cluster.PoolNames() {
		// While a bootstrap node exists, the record holds no pools.
		next, due := b.next.Pools[name]
		if !due {
			continue
		}
		boot, err := b.distribution.PoolBoot(name, b.provisioned)
		if err != nil {
			return err
		}
		pool, setup := b.Cluster.Pools[name], b.setup(b.nodesSubnetID, b.needs.Pools[name], b.nodesIdentity)
		if err := b.boot(&setup, name, next.Revision, boot); err != nil {
			return err
		}
		if setup.Extension != nil {
			setup.Extension.After = b.beforeWorkers
		}
		if pool.Kind == spec.ScaleSet {
			b.pools[name], err = b.addScaleSet(pool, native.Deref(b.last).Pools[name], next, setup)
		} else {
			b.pools[name], err = b.addVMs(pool, next, setup)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addScaleSet takes the zero last for a set that no update has finished.
func (b *build) addScaleSet(pool spec.Pool, last, next change.Pool, setup components.Setup) (*components.NodePool, error) {
	// Only a lowered count takes instances away: nothing has drained those that somebody else added.
	keep := components.Range{Min: pool.Count, Max: spec.MaxScaleSet}
	switch {
	case pool.Autoscales():
		keep.Min = pool.Autoscaling.Min
	case last.Kind == "" || change.Shrinks(last, next):
		keep.Max = pool.Count
	case b.needs.SelfManagedScaleSets && last.Count == next.Count:
		keep.Min = 0
	}
	return components.NewNodePool(b.ctx, next.Name, components.NodePoolArgs{
		Placement: b.placement, Machine: b.machine(change.PoolShape(pool)), Setup: setup,
		Count: pool.Count, Keep: &keep, SelfManaged: b.needs.SelfManagedScaleSets,
	}, b.inGroup...)
}

func (b *build) addVMs(pool spec.Pool, next change.Pool, setup components.Setup) (*components.NodePool, error) {
	vms := &components.SingleVMs{Names: next.VMs, AvailabilitySet: next.Name}
	if b.next.Managed {
		// During a roll the old and the new machines together may exceed what one set holds.
		vms.AvailabilitySet += "-" + next.Revision[:6]
	}
	return components.NewNodePool(b.ctx, next.Name, components.NodePoolArgs{
		Placement: b.placement, Machine: b.machine(change.PoolShape(pool)), Setup: setup, VMs: vms,
	}, b.inGroup...)
}

// addLastGate runs after every other change, and so before the engine deletes any machine.
func (b *build) addLastGate() (err error) {
	managed, is := b.managed()
	if !is {
		return nil
	}
	gate := components.Gate{Name: b.needs.Names.Masters + "-settle", Epoch: b.nodesEpoch, After: slices.Clone(b.all)}
	if gate.Script, err = script(managed.SettleGate(b.provisioned, b.expected())); err != nil {
		return err
	}
	_, err = b.masters.AddGate(gate)
	return err
}
