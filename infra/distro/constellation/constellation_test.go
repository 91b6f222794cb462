package constellation_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/bcrypt"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
	"github.com/azkube/azkube/infra/spec"
)

const masters = "masters: {image: /CommunityGalleries/g/images/constellation/versions/2.24.0}\n"

func load(t *testing.T, settings string) (catalog.Loaded, error) {
	t.Helper()
	if !strings.Contains(settings, "masters:") {
		settings = masters + settings
	}
	return catalog.Load(spectest.Source(t, "distribution: constellation\n"+settings), distro.History{}, nil)
}

func build(t *testing.T, settings string, secrets distro.Secrets) (distro.Distribution, *spec.Cluster) {
	t.Helper()
	loaded, err := load(t, settings)
	require.NoError(t, err)
	made, err := loaded.Kind.New(distro.Setup{Cluster: loaded.Cluster, Suffix: "0123abcd", Secrets: secrets})
	require.NoError(t, err)
	return made, loaded.Cluster
}

func TestStateHoldsTheSecretBehindTheTag(t *testing.T) {
	secrets := distro.ScratchSecrets{}
	made, cluster := build(t, "attestation: true\napi: {customEndpoint: k8s.example.com}", secrets)
	needs := made.Needs()
	provisioned := distro.SampleProvisioned(cluster, needs.Names)
	outputs, err := made.Outputs(provisioned, distro.Machines{})
	require.NoError(t, err)
	var state struct {
		Infrastructure struct {
			InitSecret string `yaml:"initSecret"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(outputs.ConstellationState), &state))
	secret, err := hex.DecodeString(state.Infrastructure.InitSecret)
	require.NoError(t, err)
	assert.Len(t, secret, 32)
	assert.NoError(t, bcrypt.CompareHashAndPassword([]byte(needs.Masters.Tags["constellation-init-secret-hash"]), secret))
	masked := strings.NewReplacer(`"`+state.Infrastructure.InitSecret+`"`, "SECRET", state.Infrastructure.InitSecret, "SECRET")
	goldie.New(t).Assert(t, "state", []byte(masked.Replace(outputs.ConstellationState)))

	boot, err := made.PoolBoot("general", provisioned)
	require.NoError(t, err)
	assert.Equal(t, distro.Boot{Tags: map[string]string{"constellation-maa-url": provisioned.AttestationURL}}, boot)
	again, _ := build(t, "attestation: true", secrets)
	assert.Equal(t, needs.Masters.Tags, again.Needs().Masters.Tags, "a second run changes no tag")
	other, _ := build(t, "", distro.ScratchSecrets{})
	assert.NotEqual(t, needs.Masters.Tags, other.Needs().Masters.Tags)
}

func TestNeeds(t *testing.T) {
	ports := func(needs distro.Needs) (numbers []int) {
		for _, port := range needs.Ports {
			numbers = append(numbers, port.Frontend)
		}
		return numbers
	}
	made, cluster := build(t, "name: "+strings.Repeat("a", 25)+"\npools: {worker-default: {}, big: {}}", distro.ScratchSecrets{})
	needs := made.Needs()
	assert.Equal(t, []int{6443, 9000, 9999, 30081, 30090}, ports(needs))
	assert.Equal(t, "0123abcd", needs.Tags["constellation-uid"])
	assert.Equal(t, "control-plane", needs.Masters.Tags["constellation-role"])
	assert.Equal(t, "worker_default", needs.Pools["worker-default"].Tags["constellation-node-group"])
	assert.Len(t, needs.Names.Masters+"-", 58)
	assert.NotEqual(t, needs.Names.Pools["big"], needs.Names.Pools["worker-default"])
	assert.Equal(t, []spec.DataDisk{{Disk: spec.Disk{SizeGB: 30, Type: "Premium_LRS"}}}, cluster.Pools["big"].DataDisks)
	assert.Equal(t, spec.Confidential, cluster.Pools["big"].Security)

	made, _ = build(t, "constellation: {debug: true}", distro.ScratchSecrets{})
	assert.Contains(t, ports(made.Needs()), 4000)
}

func TestRefusals(t *testing.T) {
	for settings, problem := range map[string]string{
		"masters: {count: 3}": "azkube:masters.image: is required",
		"masters: {image: 'edgelesssystems:constellation:constellation:2.24.0'}": "azkube:masters.imagePlan",
		"api: {port: 443}":                                             "always dial 6443",
		"name: " + strings.Repeat("a", 26):                             "room for 25",
		"pools: {a: {vmSize: Standard_D4s_v5}}":                        "azkube:pools.a.security",
		"pools: {a: {kind: vms}}":                                      "needs scaleSet",
		"pools: {a: {dataDisks: [{sizeGb: 8, mountPath: /data}]}}":     "azkube:pools.a.dataDisks",
		"pools: {a: {vmSize: Standard_D4ps_v6}}":                       "no Arm64",
		"ssh: {user: ops}":                                             "azkube:ssh: remove it",
		"tags: {constellation-maa-url: x}":                             "azkube sets this tag",
		"identity: {nodesId: /subscriptions/x/resourceGroups/y/z/w/v}": "share one identity",
	} {
		_, err := load(t, settings)
		assert.ErrorContains(t, err, problem, settings)
	}
	loaded, err := load(t, "")
	require.NoError(t, err)
	assert.Contains(t, loaded.Warnings.String(), "needs an attestation provider")
}
