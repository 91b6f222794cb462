package stacks

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
)

// orderJoins has a pool's scripts wait for the configure gate. The early ones wait only for the first master,
// and try until their token is there. That saves time, and the gate's manifests may need a worker for a webhook.
func (m masters) orderJoins(pool *components.NodePoolArgs, early int) {
	configured := []pulumi.Resource{m.configured}
	if early == 0 {
		pool.Extension.After = configured
		return
	}
	pool.Extension.After = m.set.Gates[:1]
	if pool.VMs != nil {
		pool.VMs.Ahead, pool.VMs.RestAfter = early, configured
	}
}

// earlyJoins is how many of a pool's scripts may start before the configure gate. A scale set counts as one.
//
// Each holds one of the engine's parallel steps while it waits. If they held all, the gate would never start.
// So the pools that have machines share half of those steps.
func earlyJoins(s site, name string) int {
	if s.plan.last != nil {
		// In a running cluster, workers must never be ahead of a master.
		return 0
	}
	pools := slices.DeleteFunc(s.plan.cluster.PoolNames(), func(pool string) bool { return s.plan.cluster.Pools[pool].Count == 0 })
	index := slices.Index(pools, name)
	if index < 0 {
		// An empty scale set holds no step, and the autoscaler may have to fill it for a webhook.
		return 1
	}
	steps := int(s.ctx.Parallel()) / 2
	share := steps / len(pools)
	if index < steps%len(pools) {
		share++
	}
	return share
}
