package pools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/internal/azure"
)

// choose picks up to count instances that are missed least: the broken, the cordoned, and then the newest
// of the fullest zone. A roll leaves the zones of its renewed instances for last: Azure refills an empty zone
// with the next surge, and after the last removal there is none, so that zone's disks would be stranded.
func choose(instances, renewed []azure.Instance, states map[string]nodeState, count int) []azure.Instance {
	isRenewed := map[string]bool{}
	for _, instance := range renewed {
		isRenewed[instance.Zone] = true
	}
	rank := func(instance azure.Instance) int {
		state := states[instance.Node]
		broken := !state.ready || !instance.Running
		return slices.Index([]bool{broken, state.cordoned, !isRenewed[instance.Zone], true}, true)
	}
	sorted := slices.Clone(instances)
	slices.SortFunc(sorted, func(a, b azure.Instance) int {
		return cmp.Or(rank(b)-rank(a), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	// An instance's depth is how many of its zone would rather stay.
	depth, perZone := map[string]int{}, map[string]int{}
	for _, instance := range sorted {
		depth[instance.ID] = perZone[instance.Zone]
		perZone[instance.Zone]++
	}
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(a, b azure.Instance) int { return cmp.Or(rank(a)-rank(b), depth[b.ID]-depth[a.ID]) })
	return sorted[:min(count, len(sorted))]
}

// mayMissZone reports whether a zone could still lack a current instance after a surge. Azure puts each new
// instance into one of the emptiest zones, and counts the outdated ones too.
func mayMissZone(current, outdated []azure.Instance, surge int) bool {
	perZone := map[string]int{}
	for _, instance := range slices.Concat(current, outdated) {
		perZone[instance.Zone]++
	}
	for zone, have := range perZone {
		elsewhere := 0
		for other, count := range perZone {
			if other != zone {
				elsewhere += max(0, have+1-count)
			}
		}
		renewed := slices.ContainsFunc(current, func(instance azure.Instance) bool { return instance.Zone == zone })
		if !renewed && elsewhere >= surge {
			return true
		}
	}
	return false
}
