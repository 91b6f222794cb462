package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/spec"
)

const namespace = "azkube:"

// Settings map config paths to values.
type Settings map[string]string

// differing lists the paths that both have, and whose stored value is not the wanted one.
// Azure's names ignore case.
func (stored Settings) differing(wanted Settings) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stored)), func(path string) bool {
		value, asked := wanted[path]
		return !asked || strings.EqualFold(value, stored[path])
	})
}

// FixedForLife lists the settings that no running cluster can change.
func FixedForLife(cluster *spec.Cluster, subscriptionID string) Settings {
	fixed := Settings{spec.SubscriptionKey: subscriptionID, spec.CloudKey: cluster.Cloud, spec.LocationKey: cluster.Location}
	for path, value := range cluster.FixedValues() {
		fixed[namespace+path] = value
	}
	fixed["azkube:resourceGroup.name"] = cluster.GroupName()
	// Existing subnets have ranges of their own.
	if cluster.Network.IsExisting() {
		for _, key := range []string{"vnetCidr", "mastersCidr", "nodesCidr"} {
			delete(fixed, "azkube:network."+key)
		}
	}
	// The nodes of a private cluster dial a name in this domain.
	if cluster.API.Private() {
		fixed["azkube:dns.baseDomain"] = cluster.DNS.BaseDomain
	}
	return fixed
}

// withUnset adds, as unset, the later settings that only the other side has: an older state lacks them, and
// so does a configuration that leaves them out. A frozen one is missing only where another makes it moot.
func (stored Settings) withUnset(other Settings) Settings {
	all := Settings{}
	for key := range other {
		if path, ours := strings.CutPrefix(key, namespace); ours && !spec.Frozen(path) {
			all[key] = ""
		}
	}
	maps.Copy(all, stored)
	return all
}

// CheckFixed refuses each setting that differs from the one the stack was created with.
func CheckFixed(stored, wanted Settings, installed bool) spec.Problems {
	var problems spec.Problems
	otherwise := ", or make a new stack and move the workloads"
	if !installed {
		otherwise = ", or first destroy what the unfinished first update left"
	}
	for _, path := range stored.withUnset(wanted).differing(wanted.withUnset(stored)) {
		restore := "set it back to " + stored[path]
		if stored[path] == "" {
			restore = "remove it"
		}
		problems = append(problems, spec.Problem{Path: path, Value: wanted[path],
			Remedy: "cannot change once the stack exists: " + restore + otherwise})
	}
	return problems
}
