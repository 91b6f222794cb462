package catalog

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
	"github.com/azkube/azkube/infra/spec"
)

func TestEveryDistributionHasAKind(t *testing.T) {
	assert.ElementsMatch(t, spec.Distributions(), slices.Collect(maps.Keys(kinds())))
}

func TestAKindIsManagedExactlyIfItHasGates(t *testing.T) {
	for _, name := range []string{"kubeadm", "kubespray", "none"} {
		kind := kinds()[name]
		distribution, err := kind.Sample(load(t, spectest.Source(t, "distribution: "+name)), today)
		require.NoError(t, err)
		_, hasGates := distribution.(distro.Managed)
		assert.Equal(t, hasGates, kind.Managed, name)
	}
}

// refused lists the outermost settings that a distribution does not honour.
func refused(keys []spec.Setting, distribution string) (paths []string) {
	for _, key := range keys {
		if key.HonouredBy(distribution) {
			paths = append(paths, refused(key.Keys, distribution)...)
		} else {
			paths = append(paths, key.Path)
		}
	}
	return paths
}

func TestEachDistributionRefusesWhatItCannotHonour(t *testing.T) {
	const external = " admins mirrors backup joinTokenGeneration drain addons pools.*.autoscaling pools.*.maxSurge"
	const sealed = " kubernetesVersion network.cni api.oidc pools.*.labels pools.*.taints pools.*.maxPods pools.*.prepScript"
	for name, want := range map[string]string{
		"kubeadm":   "openshift constellation",
		"kubespray": "openshift constellation" + external,
		"none":      "openshift constellation kubernetesVersion network.cni api.oidc" + external,
		"openshift": "constellation api.customEndpoint api.extraSans masters.etcdDisk" + external + sealed,
		"constellation": "openshift ssh network.podCidr network.serviceCidr network.existing masters.replace " +
			"masters.generation pools.*.generation" + external + sealed,
	} {
		paths := refused(spec.Settings(), name)
		assert.Subset(t, paths, strings.Fields(want), name)
		assert.Subset(t, paths, slices.Collect(maps.Keys(kinds()[name].Profile.Reasons)), "%s has a reason for no refusal", name)
		// Stacks that run today may set any other frozen key.
		for _, path := range paths {
			assert.True(t, !spec.Frozen(path) || slices.Contains(strings.Fields(want), path), "%s refuses %s", name, path)
		}
	}
}

func TestAMistakeInALaterSettingNamesItsKeyAndItsRemedy(t *testing.T) {
	for settings, want := range map[string]string{
		"distribution: none\ndrain: {force: true}":                                  "drain: remove it: with distribution none, nothing reads it: it is for kubeadm",
		"distribution: kubespray\nadmins: bob":                                      "admins: remove it: with distribution kubespray, azkube never talks",
		"distribution: constellation\npools: {a: {maxSurge: 2}}":                    "pools.a.maxSurge: remove it: with distribution constellation, the node operator",
		"distribution: constellation\nmachineDefaults: {generation: 1}":             "machineDefaults.generation: remove it",
		"pools: {a: {maxSurge: 0}}":                                                 "write 1 or more",
		"pools: {a: {maxSurge: 150%}}":                                              "a percentage from 1% to 100%",
		"pools: {a: {maxSurge: 2, kind: vms}}":                                      "single VMs are replaced all at once",
		"pools: {a: {count: 20, maxSurge: 50%}}\nnetwork: {nodesCidr: 10.0.1.0/27}": "has 27 usable addresses, and a roll needs 30",
		"drain: {timeout: 45m}":                                                     "must end before timeouts.update",
		"drain: {timeout: 500ms}":                                                   "write 1s or more",
		"machineDefaults: {count: 3}":                                               "machineDefaults.count",
	} {
		_, err := Load(spectest.Source(t, settings), today, nil)
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestAGuessIsOnlyAWarning(t *testing.T) {
	for settings, want := range map[string]string{
		"drain: {timeout: 1h}\ntimeouts: {update: 2h}":                            "within timeouts.create",
		"ssh: {access: public, allowedCidrs: [], publicKeys: " + ed25519Key + "}": "opens SSH to the whole Internet",
		"api: {allowedCidrs: [0.0.0.0/1, 128.0.0.0/1]}":                           "the API is open to the whole Internet",
	} {
		loaded, err := Load(spectest.Source(t, settings), today, nil)
		require.NoError(t, err)
		assert.Contains(t, loaded.Warnings.String(), want)
	}
}

func TestMachinesInheritWhatTheyDoNotSet(t *testing.T) {
	inheriting := load(t, spectest.Source(t, `
machineDefaults: {vmSize: Standard_D2s_v5, zones: [1, 2], generation: 2, secureBoot: false, osDisk: {sizeGb: 100, type: StandardSSD_LRS}}
masters: {osDisk: {sizeGb: 200}}
pools: {a: {}, b: {zones: [], generation: 0, secureBoot: true, vmSize: Standard_D8s_v5}}`))
	spelled := load(t, spectest.Source(t, `
masters: {vmSize: Standard_D2s_v5, zones: [1, 2], generation: 2, secureBoot: false, osDisk: {sizeGb: 200, type: StandardSSD_LRS}}
pools:
  a: {vmSize: Standard_D2s_v5, zones: [1, 2], generation: 2, secureBoot: false, osDisk: {sizeGb: 100, type: StandardSSD_LRS}}
  b: {vmSize: Standard_D8s_v5, osDisk: {sizeGb: 100, type: StandardSSD_LRS}}`))
	assert.Equal(t, spelled.Masters, inheriting.Masters)
	assert.Equal(t, spelled.Pools, inheriting.Pools)
	assert.Equal(t, spelled.Values(), inheriting.Values())
	for path, want := range map[string]bool{
		"masters.osDisk.type": true, "pools.a.secureBoot": true,
		"masters.osDisk.sizeGb": false, "pools.b.zones": false, "pools.a.image": false,
	} {
		assert.Equal(t, want, inheriting.Inherited(path), path)
	}

	cluster := load(t, spectest.Source(t, "machineDefaults: {secureBoot: true, security: confidential}\nmasters: {secureBoot: false}"))
	assert.False(t, cluster.Masters.SecureBoot)
	assert.True(t, cluster.Pools["general"].VMSize.Confidential(), "an inherited key picks the defaults that go with it")
}

func TestAnInheritedMistakeIsReportedOnceWhereItWasWritten(t *testing.T) {
	_, err := Load(spectest.Source(t, "machineDefaults: {osDisk: {sizeGb: 20}}\npools: {a: {}, b: {osDisk: {sizeGb: 10}}}"), today, nil)
	assert.EqualError(t, err, `invalid configuration:
  azkube:machineDefaults.osDisk.sizeGb: "20": choose 30 to 4095: the disk must hold the image `+
		`(inherited as masters.osDisk.sizeGb, pools.a.osDisk.sizeGb)
  azkube:pools.b.osDisk.sizeGb: "10": choose 30 to 4095: the disk must hold the image`)
}
