package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// NodePoolArgs describe a scale set or, with VMs, single machines.
type NodePoolArgs struct {
	Placement
	Machine
	Setup
	// Count is a scale set's size.
	Count int
	// Keep leaves a running scale set at any size in this range, for an autoscaler. Count then only
	// says how it starts.
	Keep *Range
	// SelfManaged is for an image without a guest agent, whose cluster changes the scale set's image
	// and load balancer pools itself.
	SelfManaged bool
	VMs         *SingleVMs
	// ForeignExtensions stay in a scale set's model, from which an update would otherwise take them.
	ForeignExtensions []ForeignExtension
}

// Range includes both bounds.
type Range struct{ Min, Max int }

// SingleVMs are machines that each have a name.
type SingleVMs struct {
	Names []string
	// AvailabilitySet names the set that holds them when they have no zones. Empty means none.
	AvailabilitySet string
	// RestAfter must be in place before the Extension runs on any of them but the first Ahead.
	Ahead     int
	RestAfter []pulumi.Resource
}

// NodePool is a set of like workers. A change reaches only the instances that a scale set makes afterwards.
type NodePool struct {
	pulumi.ResourceState
	// ScaleSetID and Capacity are a scale set's. Its hosts are called NAME- and six base-36 digits.
	ScaleSetID pulumi.StringOutput
	Capacity   pulumi.IntOutput
	VMs        []*VM
}

// NewNodePool creates a pool.
func NewNodePool(ctx *pulumi.Context, name string, args NodePoolArgs, opts ...pulumi.ResourceOption) (*NodePool, error) {
	if err := demand(name, map[string]bool{
		"Count, Keep and SelfManaged are for a scale set, not for VMs": args.VMs == nil || args.Count == 0 && args.Keep == nil && !args.SelfManaged,
		"a SelfManaged pool has no agent to run an Extension":          !args.SelfManaged || args.Extension == nil,
	}); err != nil {
		return nil, err
	}
	component := &NodePool{}
	s, err := newScope(ctx, "NodePool", name, component, args.Placement, opts)
	if err != nil {
		return nil, err
	}
	if args.VMs == nil {
		if err := s.newScaleSet(name, args, component); err != nil {
			return nil, err
		}
		return component, ctx.RegisterResourceOutputs(component, pulumi.Map{"scaleSetId": component.ScaleSetID})
	}
	sets := availabilitySets{}
	for index, vmName := range args.VMs.Names {
		plan := vmPlan{name: vmName, Machine: args.Machine, Setup: args.Setup, index: index}
		if index >= args.VMs.Ahead {
			plan.beforeScript = args.VMs.RestAfter
		}
		if plan.availabilitySet, err = sets.get(s, args.VMs.AvailabilitySet, args.Machine); err != nil {
			return nil, err
		}
		vm, err := s.newVM(plan)
		if err != nil {
			return nil, err
		}
		component.VMs = append(component.VMs, vm)
	}
	return component, ctx.RegisterResourceOutputs(component, pulumi.Map{"vms": pulumi.ToStringArray(args.VMs.Names)})
}
