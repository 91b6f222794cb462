package addons

import (
	"encoding/json"
	"fmt"
	"strings"
)

// CloudOptions says where a node is and who it is. Masters and workers differ only in identity
// and tags: a worker's disk driver reads instance metadata and never calls ARM.
type CloudOptions struct {
	// Environment is the provider's: public (or empty), usgovernment or china.
	Environment    string
	TenantID       string
	SubscriptionID string
	ResourceGroup  string
	Location       string
	// IdentityClientID is the client ID, not the ARM ID, of the node's user-assigned identity.
	IdentityClientID string
	// SubnetID is the ARM ID of the workers' subnet, in which internal Services get addresses.
	SubnetID string
	// SecurityGroupID is the ARM ID of the workers' security group, in which Services open ports.
	SecurityGroupID string
	// Tags go on the load balancers and addresses that the cloud controller makes.
	Tags map[string]string
}

// cloudConfig has the keys of cloud-provider-azure v1.36.5, pkg/provider/config and pkg/azclient.
type cloudConfig struct {
	Cloud          string `json:"cloud"`
	TenantID       string `json:"tenantId"`
	SubscriptionID string `json:"subscriptionId"`
	ResourceGroup  string `json:"resourceGroup"`
	Location       string `json:"location"`

	UseManagedIdentity  bool   `json:"useManagedIdentityExtension"`
	IdentityClientID    string `json:"userAssignedIdentityID"`
	UseInstanceMetadata bool   `json:"useInstanceMetadata"`
	VMType              string `json:"vmType"`

	NetworkSubscriptionID      string `json:"networkResourceSubscriptionID,omitempty"`
	VNetResourceGroup          string `json:"vnetResourceGroup"`
	VNetName                   string `json:"vnetName"`
	SubnetName                 string `json:"subnetName"`
	SecurityGroupResourceGroup string `json:"securityGroupResourceGroup"`
	SecurityGroupName          string `json:"securityGroupName"`

	LoadBalancerSKU           string `json:"loadBalancerSku"`
	LoadBalancerResourceGroup string `json:"loadBalancerResourceGroup,omitempty"`
	BackendPoolType           string `json:"loadBalancerBackendPoolConfigurationType"`

	Tags map[string]string `json:"tagsMap,omitempty"`
}

// CloudConfig returns the content of azure.json. It holds no secret.
func CloudConfig(o CloudOptions) ([]byte, error) {
	config, err := newCloudConfig(o)
	if err != nil {
		return nil, fmt.Errorf("make azure.json: %w", err)
	}
	data, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encode azure.json: %w", err)
	}
	return append(data, '\n'), nil
}

func newCloudConfig(o CloudOptions) (cloudConfig, error) {
	for _, field := range []struct{ name, value string }{
		{"tenant", o.TenantID},
		{"subscription", o.SubscriptionID},
		{"resource group", o.ResourceGroup},
		{"location", o.Location},
		{"identity's client ID", o.IdentityClientID},
	} {
		if field.value == "" {
			return cloudConfig{}, fmt.Errorf("the %s is missing", field.name)
		}
	}
	cloud, err := cloudName(o.Environment)
	if err != nil {
		return cloudConfig{}, err
	}
	subnet, err := parseNetworkID(o.SubnetID, "virtualNetworks", "subnets")
	if err != nil {
		return cloudConfig{}, err
	}
	securityGroup, err := parseNetworkID(o.SecurityGroupID, "networkSecurityGroups")
	if err != nil {
		return cloudConfig{}, err
	}
	config := cloudConfig{
		Cloud:               cloud,
		TenantID:            o.TenantID,
		SubscriptionID:      o.SubscriptionID,
		ResourceGroup:       o.ResourceGroup,
		Location:            o.Location,
		UseManagedIdentity:  true,
		IdentityClientID:    o.IdentityClientID,
		UseInstanceMetadata: true,
		// This type serves single VMs as well as Uniform scale sets.
		VMType:                     "vmss",
		VNetResourceGroup:          subnet.group,
		VNetName:                   subnet.names[0],
		SubnetName:                 subnet.names[1],
		SecurityGroupResourceGroup: securityGroup.group,
		SecurityGroupName:          securityGroup.names[0],
		LoadBalancerSKU:            "standard",
		// The default edits NICs and scale sets, and the next update would undo that.
		BackendPoolType: "nodeIP",
		Tags:            o.Tags,
	}
	// The controller has one client for all network resources, so they share a subscription.
	if !strings.EqualFold(subnet.subscription, securityGroup.subscription) {
		return cloudConfig{}, fmt.Errorf("security group %s is not in the subscription of subnet %s", o.SecurityGroupID, o.SubnetID)
	}
	if !strings.EqualFold(subnet.subscription, o.SubscriptionID) {
		config.NetworkSubscriptionID = subnet.subscription
		config.LoadBalancerResourceGroup = subnet.group
	}
	return config, nil
}

// cloudName refuses what it does not know, because the controller would take it for the public cloud.
func cloudName(environment string) (string, error) {
	switch strings.ToLower(environment) {
	case "", "public":
		return "AzurePublicCloud", nil
	case "usgovernment":
		return "AzureUSGovernmentCloud", nil
	case "china":
		return "AzureChinaCloud", nil
	}
	return "", fmt.Errorf("unknown Azure environment %q: use public, usgovernment or china", environment)
}

type networkID struct {
	subscription, group string
	// names has one name for each type in the ID, outermost first.
	names []string
}

// parseNetworkID reads the ARM ID of a Microsoft.Network resource with the given nested types.
func parseNetworkID(id string, types ...string) (networkID, error) {
	keys := append([]string{"subscriptions", "resourceGroups", "providers"}, types...)
	malformed := fmt.Errorf("%q is not the ID of a Microsoft.Network/%s", id, strings.Join(types, "/"))
	parts := strings.Split(strings.TrimPrefix(id, "/"), "/")
	if len(parts) != 2*len(keys) {
		return networkID{}, malformed
	}
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = parts[2*i+1]
		if !strings.EqualFold(parts[2*i], key) || values[i] == "" {
			return networkID{}, malformed
		}
	}
	if !strings.EqualFold(values[2], "Microsoft.Network") {
		return networkID{}, malformed
	}
	return networkID{subscription: values[0], group: values[1], names: values[3:]}, nil
}
