package stacks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
)

// collector reads the outputs of resources that are all done, and remembers the first failure.
type collector struct {
	*build
	unknown bool
	err     error
}

func (c *collector) text(output pulumi.Output) string {
	text, known, err := await(c.ctx, output)
	c.unknown, c.err = c.unknown || !known, cmp.Or(c.err, err)
	return text
}

func (c *collector) drift(path, value, remedy string, args ...any) {
	problem := spec.Problem{Path: "azkube:" + path, Value: value, Remedy: fmt.Sprintf(remedy, args...), Warning: true}
	if c.request.Drift != nil {
		c.request.Drift(problem)
	} else {
		c.err = cmp.Or(c.err, c.ctx.Log.Warn(problem.String(), nil))
	}
}

func (c *collector) node(vm *components.VM) (run.Node, distro.Machine) {
	node := run.Node{
		Name: vm.Name, ID: c.text(vm.ID), VMSize: c.text(vm.Size), Zone: vm.Zone,
		PrivateIP: c.text(vm.PrivateIP), PublicIP: c.text(vm.PublicIP), ImageVersion: c.text(vm.ImageVersion),
	}
	return node, distro.Machine{Name: node.Name, PrivateIP: node.PrivateIP, PublicIP: node.PublicIP}
}

func (c *collector) nodes(path string, size spec.VMSize, vms []*components.VM) (nodes []run.Node, machines []distro.Machine) {
	nodes = []run.Node{}
	for _, vm := range vms {
		node, machine := c.node(vm)
		if node.VMSize != "" && !strings.EqualFold(node.VMSize, string(size)) {
			c.drift(path+".vmSize", string(size), "%s runs as %s, and an update never resizes a VM: resize it back, or replace it", vm.Name, node.VMSize)
		}
		nodes, machines = append(nodes, node), append(machines, machine)
	}
	return nodes, machines
}

func (c *collector) pool(path string, config spec.Pool, entry change.Pool, made *components.NodePool) (run.Pool, []distro.Machine) {
	pool := run.Pool{Kind: config.Kind, VMSize: string(config.VMSize), Count: config.Count, Revision: entry.Revision}
	if config.Kind == spec.VMs {
		var machines []distro.Machine
		pool.Nodes, machines = c.nodes(path, config.VMSize, made.VMs)
		return pool, machines
	}
	pool.Name, pool.ID = entry.Name, c.text(made.ScaleSetID)
	capacity, count := c.text(pulumi.Sprintf("%d", made.Capacity)), fmt.Sprint(config.Count)
	if capacity != "" && capacity != count && !config.Autoscales() && !c.needs.SelfManagedScaleSets {
		c.drift(path+".count", count, "%s has %s instances, and only a lowered count takes any away: set count to %[2]s, apply, then lower it", entry.Name, capacity)
	}
	return pool, nil
}

func (c *collector) outputs() (run.Outputs, distro.Machines) {
	provisioned, masters := c.provisioned, c.Cluster.Masters
	outputs := run.Outputs{
		KubeconfigEndpoint: provisioned.API.Endpoint, SubscriptionID: provisioned.SubscriptionID, ResourceGroup: provisioned.ResourceGroup,
		APIAddress: provisioned.API.Address, AttestationURL: provisioned.AttestationURL, Masters: []run.Node{}, Pools: map[string]run.Pool{}, Record: c.next,
		SSHUser: c.Cluster.SSH.User,
	}
	machines := distro.Machines{Pools: map[string][]distro.Machine{}}
	if c.masters != nil {
		outputs.Masters, machines.Masters = c.nodes("masters", masters.VMSize, c.masters.VMs)
	} else {
		set, _ := c.pool("masters", change.MastersAsPool(masters), *c.next.MasterScaleSet, c.masterScaleSet)
		outputs.MasterScaleSet = &set
	}
	for _, name := range slices.Sorted(maps.Keys(c.pools)) {
		outputs.Pools[name], machines.Pools[name] = c.pool("pools."+name, c.Cluster.Pools[name], c.next.Pools[name], c.pools[name])
	}
	if c.jumpHost != nil {
		node, machine := c.node(c.jumpHost)
		outputs.JumpHost, machines.JumpHost = &node, &machine
	}
	if c.Cluster.SSH.Access == spec.SSHBastion {
		outputs.Bastion = c.needs.Names.Bastion
	}
	if c.Cluster.OpenShift.AssetsDir != "" {
		outputs.BootstrapComplete = &c.next.BootstrapComplete
	}
	return outputs, machines
}

// export comes last: the record must not be saved by an update that failed.
func (b *build) export() error {
	c := &collector{build: b}
	outputs, machines := c.outputs()
	if c.err != nil {
		return c.err
	}
	own, err := b.distribution.Outputs(b.provisioned, machines)
	if err != nil {
		return err
	}
	outputs.Kubeconfig, outputs.Inventory, outputs.ConstellationState, outputs.ConsoleURL = own.Kubeconfig, own.Inventory, own.ConstellationState, own.ConsoleURL
	var values map[string]any
	if err := recode(outputs, &values); err != nil {
		return err
	}
	for name, value := range values {
		switch {
		case b.guessed && name != "resourceGroup",
			c.unknown && slices.Contains([]string{"masters", "masterScaleSet", "pools", "jumpHost", "inventory"}, name):
			b.ctx.Export(name, pulumi.UnsafeUnknownOutput(nil))
		case name == "kubeconfig" || name == "constellationState":
			b.ctx.Export(name, pulumi.ToSecret(value))
		default:
			b.ctx.Export(name, pulumi.ToOutput(value))
		}
	}
	if b.egressAddress != nil {
		b.ctx.Export("egressAddress", b.egressAddress)
	}
	if b.publicZone != nil {
		b.ctx.Export("nameServers", b.publicZone.NameServers)
	}
	return nil
}
