package stacks

import (
	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/names"
	"github.com/azkube/azkube/infra/spec"
)

func newPools(s site, m masters) (map[string]*components.NodePool, error) {
	pools := map[string]*components.NodePool{}
	for _, name := range s.plan.cluster.PoolNames() {
		// While a bootstrap node exists, the record holds no pools.
		next, due := s.plan.Next.Pools[name]
		if !due {
			continue
		}
		args, err := poolArgs(s, m, name)
		if err != nil {
			return nil, err
		}
		if pools[name], err = components.NewNodePool(s.ctx, next.Name, args, s.options...); err != nil {
			return nil, err
		}
	}
	return pools, nil
}

func poolArgs(s site, m masters, name string) (components.NodePoolArgs, error) {
	pool, next := s.plan.cluster.Pools[name], s.plan.Next.Pools[name]
	setup, err := poolSetup(s, m, name)
	if err != nil {
		return components.NodePoolArgs{}, err
	}
	var args components.NodePoolArgs
	if pool.Kind == spec.ScaleSet {
		args = scaleSetArgs(s, pool, next.Name, setup)
	} else {
		args = singleVMsArgs(s, pool, next, setup)
	}
	if m.configured != nil {
		m.orderJoins(&args, earlyJoins(s, name))
	}
	return args, nil
}

func poolSetup(s site, m masters, name string) (components.Setup, error) {
	subnetID := s.base.network.subnetOf(s.plan.cluster.Pools[name])
	setup := s.setup(subnetID, s.plan.needs.Pools[name], s.base.identities.nodes)
	setup.VMExtensions = declaredExtensions(s.plan.cluster.Pools[name].Machine)
	if m.epoch != nil {
		setup.After = append(setup.After, m.epoch)
	}
	boot, err := s.plan.distribution.PoolBoot(name, s.provisioned.Provisioned)
	if err != nil {
		return setup, err
	}
	return s.withBoot(setup, name, s.plan.Next.Pools[name].Revision, boot)
}

func scaleSetArgs(s site, pool spec.Pool, name string, setup components.Setup) components.NodePoolArgs {
	target := s.plan.ScaleSets[name]
	if target.SizeTag != "" {
		setup.MachineTags = distro.MergeTags(setup.MachineTags, map[string]string{names.SizeTag: target.SizeTag})
	}
	return components.NodePoolArgs{
		Placement: s.placement, Machine: s.machine(change.PoolShape(pool)), Setup: setup, Count: pool.Count,
		Keep: &components.Range{Min: target.AtLeast, Max: target.AtMost}, SelfManaged: s.plan.needs.SelfManagedScaleSets,
		ForeignExtensions: s.foreignExtensions(name),
	}
}

func singleVMsArgs(s site, pool spec.Pool, next change.Pool, setup components.Setup) components.NodePoolArgs {
	vms := &components.SingleVMs{Names: next.VMs, AvailabilitySet: next.Name}
	if s.plan.Next.Managed {
		// During a roll the old and the new machines together may exceed what one set holds.
		vms.AvailabilitySet += "-" + next.Revision[:6]
	}
	return components.NodePoolArgs{
		Placement: s.placement, Machine: s.machine(change.PoolShape(pool)), Setup: setup, VMs: vms,
	}
}
