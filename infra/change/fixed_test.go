package change_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
)

func fixedForLife(t *testing.T, settings string) change.Settings {
	t.Helper()
	loaded, err := catalog.Load(spectest.Source(t, settings), distro.History{Simulated: true}, nil)
	require.NoError(t, err)
	return change.FixedForLife(loaded.Cluster, "mine")
}

func TestTheFixedSettingsAreStoredAsTheyWereReleased(t *testing.T) {
	want := change.Settings{
		"azure-native:subscriptionId": "mine", "azure-native:environment": "public", "azure-native:location": "westeurope",
		"azkube:name": "shop", "azkube:distribution": "kubeadm", "azkube:ssh.user": "azureuser",
		"azkube:resourceGroup.name": "shop-rg", "azkube:resourceGroup.existing": "false",
		"azkube:identity.mastersId": "", "azkube:identity.nodesId": "",
		"azkube:api.visibility": "public", "azkube:api.port": "6443", "azkube:network.cni": "flannel",
		"azkube:network.podCidr": "10.128.0.0/12", "azkube:network.serviceCidr": "10.96.0.0/16",
		"azkube:network.existing.mastersSubnetId": "", "azkube:network.existing.nodesSubnetId": "",
		"azkube:network.vnetCidr":    "10.0.0.0/16",
		"azkube:network.mastersCidr": "10.0.0.0/24", "azkube:network.nodesCidr": "10.0.16.0/20",
	}
	assert.Equal(t, want, fixedForLife(t, "dns: {baseDomain: example.com}"))

	const subnet = "/subscriptions/11111111-1111-4111-8111-111111111111/resourceGroups/hub/providers/" +
		"Microsoft.Network/virtualNetworks/hub/subnets/a"
	want["azkube:api.visibility"], want["azkube:dns.baseDomain"] = "private", ""
	want["azkube:network.existing.mastersSubnetId"], want["azkube:network.existing.nodesSubnetId"] = subnet, subnet
	for _, key := range []string{"vnetCidr", "mastersCidr", "nodesCidr"} {
		delete(want, "azkube:network."+key)
	}
	assert.Equal(t, want, fixedForLife(t, "api: {visibility: private}\n"+
		"network: {existing: {mastersSubnetId: "+subnet+", nodesSubnetId: "+subnet+"}}"))
}

func TestAFixedSettingThatOneSideLacksIsUnset(t *testing.T) {
	older, newer := fixedForLife(t, ""), fixedForLife(t, "")
	newer["azkube:api.later"] = "10.0.0.10"
	assert.Contains(t, change.CheckFixed(older, newer, true).String(),
		`azkube:api.later: "10.0.0.10": cannot change once the stack exists: remove it`)
	assert.Contains(t, change.CheckFixed(newer, older, true).String(), "set it back to 10.0.0.10")
	assert.Empty(t, change.CheckFixed(newer, newer, true))

	// The domain is fixed only while the API is private, and is not the mistake.
	problems := change.CheckFixed(older, fixedForLife(t, "api: {visibility: private}\ndns: {baseDomain: example.com}"), true)
	require.Len(t, problems, 1)
	assert.Equal(t, "azkube:api.visibility", problems[0].Path)
}
