package addons

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func existingNetwork() CloudOptions {
	return CloudOptions{
		TenantID:         "tenant",
		SubscriptionID:   "sub",
		ResourceGroup:    "shop-rg",
		Location:         "westeurope",
		IdentityClientID: "client",
		SubnetID:         "/subscriptions/SUB/resourcegroups/network-rg/providers/Microsoft.Network/virtualNetworks/hub/subnets/nodes",
		SecurityGroupID:  "/subscriptions/sub/resourceGroups/shop-rg/providers/Microsoft.Network/networkSecurityGroups/shop-nodes",
		Tags:             map[string]string{"team": `a=b, "c"`},
	}
}

func decodeCloudConfig(t *testing.T, o CloudOptions) cloudConfig {
	t.Helper()
	data, err := CloudConfig(o)
	require.NoError(t, err)
	var config cloudConfig
	require.NoError(t, json.Unmarshal(data, &config))
	return config
}

func TestCloudConfig(t *testing.T) {
	data, err := CloudConfig(existingNetwork())
	require.NoError(t, err)
	goldie.New(t).Assert(t, "azure.json", data)
}

func TestCloudConfigInSovereignClouds(t *testing.T) {
	for environment, cloud := range map[string]string{
		"public": "AzurePublicCloud", "USGovernment": "AzureUSGovernmentCloud", "china": "AzureChinaCloud",
	} {
		o := existingNetwork()
		o.Environment = environment
		assert.Equal(t, cloud, decodeCloudConfig(t, o).Cloud)
	}
}

func TestCloudConfigWithTheNetworkInAnotherSubscription(t *testing.T) {
	o := existingNetwork()
	o.SubscriptionID = "compute"
	config := decodeCloudConfig(t, o)
	assert.Equal(t, "compute", config.SubscriptionID)
	assert.Equal(t, "SUB", config.NetworkSubscriptionID)
	assert.Equal(t, "network-rg", config.LoadBalancerResourceGroup)
}

func TestCloudConfigRefuses(t *testing.T) {
	for message, spoil := range map[string]func(*CloudOptions){
		"client ID is missing":                    func(o *CloudOptions) { o.IdentityClientID = "" },
		`unknown Azure environment "german"`:      func(o *CloudOptions) { o.Environment = "german" },
		"Microsoft.Network/virtualNetworks":       func(o *CloudOptions) { o.SubnetID = o.SecurityGroupID },
		"Microsoft.Network/networkSecurityGroups": func(o *CloudOptions) { o.SecurityGroupID = strings.TrimSuffix(o.SecurityGroupID, "shop-nodes") },
		"is not the ID":                           func(o *CloudOptions) { o.SubnetID = strings.Replace(o.SubnetID, ".Network", ".Compute", 1) },
		"not in the subscription of subnet":       func(o *CloudOptions) { o.SubnetID = strings.Replace(o.SubnetID, "SUB", "other", 1) },
	} {
		o := existingNetwork()
		spoil(&o)
		_, err := CloudConfig(o)
		assert.ErrorContains(t, err, message)
	}
}
