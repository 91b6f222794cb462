package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Digest identifies a list of texts by 64 hex digits. Digests are stored in names and states, so
// callers list their parts one by one: a struct would change its digest with each new field.
func Digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

// frozen lists the settings that the first release's digests and states cover in their own way. It never grows:
// Revise covers every later setting.
var frozen = strings.Fields(`name distribution kubernetesVersion tags admins joinTokenGeneration
	resourceGroup.name resourceGroup.existing identity.mastersId identity.nodesId mirrors.packages mirrors.images
	ssh.user network.vnetCidr network.mastersCidr network.nodesCidr network.podCidr network.serviceCidr network.cni
	network.existing.mastersSubnetId network.existing.nodesSubnetId
	api.visibility api.port api.customEndpoint api.extraSans
	api.oidc.issuerUrl api.oidc.clientId api.oidc.usernameClaim api.oidc.groupsClaim dns.baseDomain
	backup.storageAccountId backup.container backup.interval openshift.vhdUrl
	masters.vmSize masters.zones masters.image masters.imagePlan masters.osDisk.sizeGb masters.osDisk.type
	masters.security masters.secureBoot masters.generation masters.etcdDisk.sizeGb masters.etcdDisk.type masters.replace
	pools.*.vmSize pools.*.zones pools.*.image pools.*.imagePlan pools.*.osDisk.sizeGb pools.*.osDisk.type
	pools.*.security pools.*.secureBoot pools.*.generation pools.*.kind pools.*.spot pools.*.maxPods
	pools.*.labels pools.*.taints pools.*.dataDisks
	pools.*.prepScript.path pools.*.prepScript.url pools.*.prepScript.sha256 pools.*.prepScript.args`)

// Frozen reports whether the setting at a path is as old as the digests and states that running clusters hold.
func Frozen(path string) bool { return slices.Contains(frozen, path) }

// Revise adds to a frozen revision the later settings that have one of the effects on a pool or, for "", on the
// masters. While those are all zero it returns the revision as it is, so a new release changes no running cluster.
func (c *Cluster) Revise(revision, pool string, effects ...Effect) string {
	own := "masters"
	if pool != "" {
		own = Join("pools", pool)
	}
	later := Values{}
	c.walk(func(e entry) bool {
		if e.Field.Tag.Get("show") == "never" || !c.honours(e.Setting) {
			return false
		}
		others := !within(e.path, own) && (within(e.path, "masters") || within(e.path, "pools"))
		counts := func(effect Effect) bool {
			// The control plane and the add-ons serve every pool.
			return slices.Contains(effects, effect) && (!others || effect == EffectMaster || effect == EffectAddon)
		}
		if slices.ContainsFunc(e.Effects, counts) && !Frozen(e.Path) {
			later.add(e)
		}
		return true
	})
	if len(later) == 0 {
		return revision
	}
	parts := []string{revision}
	for _, path := range sortedKeys(later) {
		parts = append(parts, path+"="+later[path])
	}
	return Digest(parts...)
}
