package distro

import "net/netip"

// Provisioned are what Azure decided, or holds already, by the time that machines are created.
type Provisioned struct {
	TenantID, SubscriptionID string
	ResourceGroup            string
	Network                  ProvisionedNetwork
	API                      ProvisionedAPI
	// The identities' client ids; empty for a role without one.
	MastersClientID, NodesClientID string
	AttestationURL                 string
	// BackupURL is the backup container, with a signature that may only create blobs. It is secret.
	BackupURL string
}

// ProvisionedNetwork describe the network, made or borrowed. The security group is always in the
// cluster's own resource group.
type ProvisionedNetwork struct {
	SubscriptionID, ResourceGroup, VNet, NodesSubnet string
	SecurityGroup                                    string
	MastersCIDR, NodesCIDR                           netip.Prefix
}

// ProvisionedAPI describe the Kubernetes endpoint.
type ProvisionedAPI struct {
	// Host is fixed for the cluster's life, and is what nodes dial: the public address's Azure name,
	// or the private zone's api record.
	Host string
	// Address is the load balancer's frontend.
	Address string
	// UserHost is what people dial: the custom endpoint, else the DNS record, else Host.
	UserHost string
	// Endpoint is https://UserHost:port.
	Endpoint string
	// SANs are all of the above and the extra ones, sorted, without duplicates.
	SANs []string
}

// Machines lists the single VMs, in numeric order. Scale sets' instances are not among them.
type Machines struct {
	Masters []Machine
	Pools   map[string][]Machine
	// JumpHost is nil without one.
	JumpHost *Machine
}

// Machine is one VM. PublicIP may be empty.
type Machine struct{ Name, PrivateIP, PublicIP string }
