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
)

// masters are single VMs, or else a scale set. Only a managed distribution has the rest.
type masters struct {
	set      *components.MasterSet
	scaleSet *components.NodePool
	// epoch changes with the expected nodes. Every machine waits for it.
	epoch *random.RandomId
	// configured is the gate that brings the join tokens.
	configured pulumi.Resource
}

func newMasters(s site) (m masters, err error) {
	if managed, is := s.plan.distribution.(distro.Managed); is {
		return newManagedMasters(s, managed)
	}
	boot, err := s.plan.distribution.MasterBoot(s.provisioned.Provisioned)
	if err != nil {
		return m, err
	}
	setup, err := s.withBoot(mastersSetup(s), "masters", "masters", boot)
	if err != nil {
		return m, err
	}
	if next := s.plan.Next.MasterScaleSet; next != nil {
		args := scaleSetArgs(s, change.MastersAsPool(s.plan.cluster.Masters), next.Name, setup)
		m.scaleSet, err = components.NewNodePool(s.ctx, next.Name, args, s.options...)
	} else {
		m.set, err = components.NewMasterSet(s.ctx, s.plan.needs.Names.Masters, masterSetArgs(s, setup, ""), s.options...)
	}
	return m, err
}

func mastersSetup(s site) components.Setup {
	subnetID := s.base.network.mastersSubnetID
	if s.plan.cluster.SharedSubnet() {
		subnetID = s.base.network.nodesSubnetID
	}
	setup := s.setup(subnetID, s.plan.needs.Masters, s.base.identities.masters)
	setup.BackendPoolIDs = s.base.endpoint.backendPoolIDs
	setup.VMExtensions = declaredExtensions(s.plan.cluster.Masters.Machine)
	return setup
}

func masterSetArgs(s site, setup components.Setup, availabilitySet string) components.MasterSetArgs {
	args := components.MasterSetArgs{Placement: s.placement, Setup: setup}
	for index, slot := range s.plan.Slots {
		args.Masters = append(args.Masters, components.Master{
			Name: s.plan.Next.Masters[index].Name, Machine: s.machine(slot.Shape), AvailabilitySet: availabilitySet, Rebuilds: slot.Rebuilds,
		})
	}
	return args
}

func newManagedMasters(s site, managed distro.Managed) (m masters, err error) {
	args, err := m.managedArgs(s, managed)
	if err != nil {
		return m, err
	}
	if m.set, err = components.NewMasterSet(s.ctx, s.plan.needs.Names.Masters, args, s.options...); err != nil {
		return m, err
	}
	err = m.configure(s, managed)
	return m, err
}

// managedArgs draws the epoch, and gives each slot its gate.
func (m *masters) managedArgs(s site, managed distro.Managed) (args components.MasterSetArgs, err error) {
	values := s.provisioned.Provisioned
	boot, err := managed.MasterBoot(values)
	if err != nil {
		return args, err
	}
	// A reverted change comes back to the nodes that were expected before, but never to an old epoch. So the
	// last gate runs again, and removes the nodes that joined meanwhile before their machines are deleted.
	if m.epoch, err = s.store.Epoch(spec.Digest(fmt.Sprint(expectedNodes(s.plan)))); err != nil {
		return args, err
	}
	// An availability set is tied to the hardware of its first VM, which another size may not fit.
	shape := change.PoolShape(change.MastersAsPool(s.plan.cluster.Masters))
	args = masterSetArgs(s, mastersSetup(s), s.plan.needs.Names.Masters+"-"+shape.Digest()[:6])
	args.CustomData = s.provisioned.unknownIfGuessed(boot.CustomData)
	// Azure takes longer to make a VM than to assign a role, and a first boot's pulls wait for theirs.
	args.After, args.BeforeGates = append(s.base.beforeBoot(), m.epoch), s.base.identities.grants
	prepare := managed.PrepareGate()
	args.Prepare = components.Script{Source: prepare.Source, Revision: prepare.Revision}
	args.Join = func(member components.Member) (components.Script, error) {
		return script(managed.MemberGate(values, distro.Member(member)))
	}
	return args, nil
}

// configure adds the gate that applies the add-ons and the join tokens.
func (m *masters) configure(s site, managed distro.Managed) (err error) {
	name := s.plan.needs.Names.Masters + "-configure"
	gate := components.Gate{Name: name, After: m.set.Gates, Epoch: s.provisioned.unknownIfGuessed("")}
	whole, err := managed.ConfigureGate(s.provisioned.Provisioned, s.plan.Addons)
	if gate.Script, err = script(whole, err); err != nil {
		return err
	}
	if s.plan.last == nil {
		// A new cluster needs only its first master for it.
		gate.After = gate.After[:1]
	}
	if gate.After, err = m.sendParts(s, whole.Parts, gate.After); err != nil {
		return err
	}
	m.configured, err = m.set.AddGate(gate)
	return err
}

// sendParts adds a gate for each part of the manifests, and returns what must precede the configure gate. They go
// one after another, since each is a write to the same VM.
func (m *masters) sendParts(s site, parts []distro.Script, after []pulumi.Resource) ([]pulumi.Resource, error) {
	for index, part := range parts {
		gate := components.Gate{Name: fmt.Sprintf("%s-manifests-%d", s.plan.needs.Names.Masters, index), After: after}
		gate.Script, _ = script(part, nil)
		sent, err := m.set.AddGate(gate)
		if err != nil {
			return nil, err
		}
		after = append(slices.Clip(after), sent)
	}
	return after, nil
}

// newLastGate runs after every other change, and so before the engine deletes any machine.
func newLastGate(s site, m masters) (err error) {
	managed, is := s.plan.distribution.(distro.Managed)
	if !is {
		return nil
	}
	gate := components.Gate{Name: s.plan.needs.Names.Masters + "-settle", Epoch: m.epoch.Hex, After: s.registered()}
	if gate.Script, err = script(managed.SettleGate(s.provisioned.Provisioned, expectedNodes(s.plan))); err != nil {
		return err
	}
	_, err = m.set.AddGate(gate)
	return err
}

func expectedNodes(p plan) (expected distro.ExpectedNodes) {
	expected.Masters = p.Next.MasterNames()
	for _, name := range p.cluster.PoolNames() {
		pool, entry := p.cluster.Pools[name], p.Next.Pools[name]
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
