package change

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azkube/azkube/infra/spec"
)

// Settings map config paths to values. A release may add paths; a stack that lacks one ignores it.
type Settings map[string]string

// differing lists the paths whose stored value is not the wanted one. Azure's names ignore case.
func (stored Settings) differing(wanted Settings) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stored)), func(path string) bool {
		value, asked := wanted[path]
		return !asked || strings.EqualFold(value, stored[path])
	})
}

// FixedForLife lists the settings that no running cluster can change.
func FixedForLife(cluster *spec.Cluster, subscriptionID string) Settings {
	network := cluster.Network
	fixed := Settings{
		"azure-native:subscriptionId":             subscriptionID,
		"azure-native:environment":                cluster.Cloud,
		"azure-native:location":                   cluster.Location,
		"azkube:name":                             cluster.Name,
		"azkube:distribution":                     cluster.Distribution,
		"azkube:resourceGroup.name":               cluster.GroupName(),
		"azkube:resourceGroup.existing":           strconv.FormatBool(cluster.ResourceGroup.Existing),
		"azkube:identity.mastersId":               cluster.Identity.MastersID,
		"azkube:identity.nodesId":                 cluster.Identity.NodesID,
		"azkube:ssh.user":                         cluster.SSH.User,
		"azkube:api.visibility":                   cluster.API.Visibility,
		"azkube:api.port":                         strconv.Itoa(cluster.API.Port),
		"azkube:network.cni":                      network.CNI,
		"azkube:network.podCidr":                  network.PodCIDR.String(),
		"azkube:network.serviceCidr":              network.ServiceCIDR.String(),
		"azkube:network.existing.mastersSubnetId": network.Existing.MastersSubnetID,
		"azkube:network.existing.nodesSubnetId":   network.Existing.NodesSubnetID,
	}
	if !network.IsExisting() {
		fixed["azkube:network.vnetCidr"] = network.VNetCIDR.String()
		fixed["azkube:network.mastersCidr"] = network.MastersCIDR.String()
		fixed["azkube:network.nodesCidr"] = network.NodesCIDR.String()
	}
	// The nodes of a private cluster dial a name in this domain.
	if cluster.API.Private() {
		fixed["azkube:dns.baseDomain"] = cluster.DNS.BaseDomain
	}
	return fixed
}

// CheckFixed refuses each setting that differs from the one the stack was created with.
func CheckFixed(stored, wanted Settings, installed bool) spec.Problems {
	var problems spec.Problems
	otherwise := ", or make a new stack and move the workloads"
	if !installed {
		otherwise = ", or first destroy what the unfinished first update left"
	}
	for _, path := range stored.differing(wanted) {
		restore := "set it back to " + stored[path]
		if stored[path] == "" {
			restore = "remove it"
		}
		problems = append(problems, spec.Problem{Path: path, Value: wanted[path],
			Remedy: "cannot change once the stack exists: " + restore + otherwise})
	}
	return problems
}
