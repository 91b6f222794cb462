// Package spec is a cluster's configuration: its types, defaults, validation and the changes that
// a running cluster allows.
package spec

import "net/netip"

// File holds the azkube: keys of a stack file.
type File struct {
	Name                  string            `yaml:"name,omitempty" doc:"The cluster's name. Default: the stack's name."`
	Distribution          string            `yaml:"distribution,omitempty" choice:"kubeadm openshift kubespray constellation none" doc:"What is installed on the machines."`
	KubernetesVersion     Version           `yaml:"kubernetesVersion,omitempty" doc:"x.y.z. Raise it to upgrade."`
	Protect               bool              `yaml:"protect,omitempty" doc:"Refuse destroy while this is set."`
	Tags                  map[string]string `yaml:"tags,omitempty" doc:"Azure tags for everything that takes them."`
	ResourceGroup         ResourceGroup     `yaml:"resourceGroup,omitempty" doc:"Where the resources go."`
	Identity              Identity          `yaml:"identity,omitempty" doc:"Existing user-assigned identities. Default: new ones."`
	Admins                []string          `yaml:"admins,omitempty" doc:"Users bound to cluster-admin."`
	Timeouts              Timeouts          `yaml:"timeouts,omitempty" doc:"How long one Azure operation may take."`
	Mirrors               Mirrors           `yaml:"mirrors,omitempty" doc:"Sources for closed networks."`
	SSH                   SSH               `yaml:"ssh,omitempty" doc:"How people reach the machines."`
	Network               Network           `yaml:"network,omitempty" doc:"Address ranges and the pod network."`
	API                   API               `yaml:"api,omitempty" doc:"The Kubernetes API endpoint."`
	DNS                   DNS               `yaml:"dns,omitempty" doc:"Publishes api.NAME.baseDomain."`
	Masters               Masters           `yaml:"masters,omitempty" doc:"The control plane's machines."`
	Pools                 map[string]Pool   `yaml:"pools,omitempty" doc:"Worker pools by name. Default: one, general."`
	Attestation           bool              `yaml:"attestation,omitempty" doc:"Create an Azure Attestation provider."`
	Backup                Backup            `yaml:"backup,omitempty" doc:"Where etcd snapshots go."`
	JoinTokenGeneration   int               `yaml:"joinTokenGeneration,omitempty" doc:"Raise it to rotate the pools' join tokens."`
	AllowUndrainedRemoval bool              `yaml:"allowUndrainedRemoval,omitempty" doc:"Accept that nodes are deleted without a drain."`
	Drain                 Drain             `yaml:"drain,omitempty" doc:"How a node is emptied before it goes." json:",omitzero"`
	Addons                Addons            `yaml:"addons,omitempty" doc:"What azkube installs in the cluster." json:",omitzero"`
	OpenShift             OpenShift         `yaml:"openshift,omitempty" doc:"Settings of distribution openshift."`
	Constellation         Constellation     `yaml:"constellation,omitempty" doc:"Settings of distribution constellation."`
}

// ResourceGroup names the group that holds the cluster.
type ResourceGroup struct {
	Name     string `yaml:"name,omitempty" doc:"Default: NAME-rg."`
	Existing bool   `yaml:"existing,omitempty" doc:"Borrow the group: destroy leaves it and what others put there."`
}

// Identity names borrowed identities, whose roles their owner assigns.
type Identity struct {
	MastersID string `yaml:"mastersId,omitempty" doc:"Resource id of the masters' identity."`
	NodesID   string `yaml:"nodesId,omitempty" doc:"Resource id of the workers' identity."`
}

// Timeouts bound each Azure operation.
type Timeouts struct {
	Create Duration `yaml:"create,omitempty" doc:"Default: 45m."`
	Update Duration `yaml:"update,omitempty" doc:"Default: 45m."`
	Delete Duration `yaml:"delete,omitempty" doc:"Default: 45m."`
}

// Drain is the one policy of the drains that azkube and the masters run.
type Drain struct {
	Force   bool     `yaml:"force,omitempty" doc:"Also delete pods that no controller would make again."`
	Timeout Duration `yaml:"timeout,omitempty" doc:"How long one node's pods may take to leave. Default: 10m."`
}

// Addons are the programs that azkube runs in a cluster that it installs.
type Addons struct {
	Generation int `yaml:"generation,omitempty" doc:"Raise it to take this release's node program and add-on versions."`
}

// Mirrors replace the public package and image sources.
type Mirrors struct {
	Packages    string `yaml:"packages,omitempty" doc:"URL that replaces https://pkgs.k8s.io."`
	PackagesKey string `yaml:"packagesKey,omitempty" doc:"A file with the OpenPGP public key that signs the packages, in ASCII armor." json:",omitempty"`
	Images      string `yaml:"images,omitempty" doc:"Registry host, with an optional path, that replaces each image's host."`
	// PackagesKeyText is the file at PackagesKey, once resolved.
	PackagesKeyText string `yaml:"-" json:",omitempty"`
}

// The choices of SSH.Access.
const (
	SSHNone     = "none"
	SSHPublic   = "public"
	SSHJumpHost = "jumphost"
	SSHBastion  = "bastion"
)

// SSH says who may log in, and by which route.
type SSH struct {
	Access string `yaml:"access,omitempty" choice:"none public jumphost bastion" doc:"The route from outside the network."`
	User   string `yaml:"user,omitempty" doc:"The login. Default: azureuser."`
	// PublicKeys holds only keys once resolved: paths have been read.
	PublicKeys   []string       `yaml:"publicKeys,omitempty" doc:"RSA or Ed25519 public keys, or paths to them."`
	AllowedCIDRs []netip.Prefix `yaml:"allowedCidrs,omitempty" doc:"Who may connect. Required for public and jumphost."`
}

// The choices of Network.CNI.
const (
	CNIFlannel = "flannel"
	CNICilium  = "cilium"
	CNINone    = "none"
)

// Network holds the address plan.
type Network struct {
	VNetCIDR    netip.Prefix    `yaml:"vnetCidr,omitempty" doc:"The virtual network."`
	MastersCIDR netip.Prefix    `yaml:"mastersCidr,omitempty" doc:"The masters' subnet. Default: derived from vnetCidr."`
	NodesCIDR   netip.Prefix    `yaml:"nodesCidr,omitempty" doc:"The workers' subnet. Default: derived from vnetCidr."`
	PodCIDR     netip.Prefix    `yaml:"podCidr,omitempty" doc:"Pod addresses; each node takes a /24."`
	ServiceCIDR netip.Prefix    `yaml:"serviceCidr,omitempty" doc:"Service addresses."`
	Existing    ExistingSubnets `yaml:"existing,omitempty" doc:"Borrow these subnets instead of making a network."`
	CNI         string          `yaml:"cni,omitempty" choice:"flannel cilium none" doc:"The pod network."`
}

// ExistingSubnets are borrowed: azkube never writes to them.
type ExistingSubnets struct {
	MastersSubnetID string `yaml:"mastersSubnetId,omitempty" doc:"Resource id of the masters' subnet."`
	NodesSubnetID   string `yaml:"nodesSubnetId,omitempty" doc:"Resource id of the workers' subnet."`
}

// IsExisting reports whether the cluster lives in someone else's network.
func (n Network) IsExisting() bool { return n.Existing != ExistingSubnets{} }

// API describes the Kubernetes endpoint.
type API struct {
	Visibility     string         `yaml:"visibility,omitempty" choice:"public private" doc:"A public or an internal load balancer."`
	Port           int            `yaml:"port,omitempty" doc:"Default: 6443."`
	AllowedCIDRs   []netip.Prefix `yaml:"allowedCidrs,omitempty" doc:"Who may connect, besides the cluster. Default: anyone."`
	CustomEndpoint string         `yaml:"customEndpoint,omitempty" doc:"A host name of yours for the kubeconfig."`
	ExtraSANs      []string       `yaml:"extraSans,omitempty" doc:"More names and addresses for the API's certificate."`
	OIDC           OIDC           `yaml:"oidc,omitempty" doc:"Sign-in through an OpenID Connect provider."`
}

// Private reports whether the API has no public address.
func (a API) Private() bool { return a.Visibility == "private" }

// OIDC configures the API server's token authentication.
type OIDC struct {
	IssuerURL     string `yaml:"issuerUrl,omitempty" doc:"The provider's https URL."`
	ClientID      string `yaml:"clientId,omitempty" doc:"The audience of its tokens."`
	UsernameClaim string `yaml:"usernameClaim,omitempty" doc:"Default: email."`
	GroupsClaim   string `yaml:"groupsClaim,omitempty" doc:"The claim that lists a user's groups."`
}

// DNS places the API's record.
type DNS struct {
	BaseDomain    string `yaml:"baseDomain,omitempty" doc:"The parent domain."`
	ResourceGroup string `yaml:"resourceGroup,omitempty" doc:"Group of the existing public zone baseDomain. Without it a zone NAME.baseDomain is made."`
}

// Backup names a borrowed container, so that snapshots outlive the cluster.
type Backup struct {
	StorageAccountID string   `yaml:"storageAccountId,omitempty" doc:"Resource id of an existing storage account."`
	Container        string   `yaml:"container,omitempty" doc:"An existing container in it."`
	Interval         Duration `yaml:"interval,omitempty" doc:"Time between scheduled snapshots. Default: on demand only."`
}

// OpenShift holds the settings of a user-provisioned install.
type OpenShift struct {
	// AssetsDir is absolute once resolved.
	AssetsDir         string     `yaml:"assetsDir,omitempty" doc:"The installer's folder."`
	BootstrapComplete bool       `yaml:"bootstrapComplete,omitempty" doc:"Removes the bootstrap node for good."`
	VHDURL            string     `yaml:"vhdUrl,omitempty" doc:"An RHCOS disk to import, instead of masters.image."`
	IngressIP         netip.Addr `yaml:"ingressIp,omitempty" doc:"The router's address, for the *.apps records."`
}

// Constellation holds the settings of that distribution.
type Constellation struct {
	Debug bool `yaml:"debug,omitempty" doc:"Open the debug daemon's port."`
}
