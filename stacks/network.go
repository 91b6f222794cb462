package stacks

import (
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/native"
)

const bastionSubnet = "AzureBastionSubnet"

func (b *build) addNetwork() (err error) {
	names, settings, provisioned := b.needs.Names, b.Cluster.Network, &b.provisioned.Network
	provisioned.SubscriptionID, provisioned.SecurityGroup = b.provisioned.SubscriptionID, names.SecurityGroup
	var gateway *components.NatGateway
	if !settings.IsExisting() {
		if gateway, err = components.NewNatGateway(b.ctx, names.NATGateway, components.NatGatewayArgs{Placement: b.placement}, b.inGroup...); err != nil {
			return err
		}
		b.egressAddress = gateway.Address
	}
	b.securityGroup, err = components.NewSecurityGroup(b.ctx, names.SecurityGroup,
		components.SecurityGroupArgs{Placement: b.placement, Rules: b.securityRules()}, b.inGroup...)
	if err != nil {
		return err
	}
	if settings.IsExisting() {
		nodes := spec.ID(settings.Existing.NodesSubnetID)
		provisioned.ResourceGroup, provisioned.VNet, provisioned.NodesSubnet = nodes.Group(), nodes.Name(), nodes.Child()
		b.vnetID, b.mastersSubnetID, b.nodesSubnetID = pulumi.String(nodes.Top()), pulumi.String(settings.Existing.MastersSubnetID), pulumi.String(nodes)
		return nil
	}

	provisioned.ResourceGroup, provisioned.VNet, provisioned.NodesSubnet = names.Group, names.VNet, names.NodesSubnet
	subnets := []components.Subnet{
		{Name: names.MastersSubnet, CIDR: settings.MastersCIDR, NatGatewayID: gateway.ID, SecurityGroupID: b.securityGroup.ID},
		{Name: names.NodesSubnet, CIDR: settings.NodesCIDR, NatGatewayID: gateway.ID, SecurityGroupID: b.securityGroup.ID},
	}
	bastion := b.Cluster.SSH.Access == spec.SSHBastion
	if bastion {
		subnets = append(subnets, components.Subnet{Name: bastionSubnet, CIDR: b.Cluster.BastionCIDR})
	}
	vnet, err := components.NewNetwork(b.ctx, names.VNet, components.NetworkArgs{Placement: b.placement, CIDR: settings.VNetCIDR, Subnets: subnets}, b.inGroup...)
	if err != nil {
		return err
	}
	b.vnetID, b.mastersSubnetID, b.nodesSubnetID = vnet.ID, vnet.SubnetIDs[names.MastersSubnet], vnet.SubnetIDs[names.NodesSubnet]
	if bastion {
		return b.addBastion(vnet.SubnetIDs[bastionSubnet])
	}
	return nil
}

// securityRules open the outside. Azure's default rules let the network talk to itself. Each rule has
// a priority of its own for good, since a new rule is made before an old one is deleted.
func (b *build) securityRules() (rules []components.SecurityRule) {
	api, subnets := b.Cluster.API, b.provisioned.Network
	toMasters := components.SecurityRule{Destination: subnets.MastersCIDR, Sources: api.AllowedCIDRs}
	if b.Kind.Profile.SharedSubnet {
		toMasters.Destination = subnets.NodesCIDR
	}
	var ports []int
	for _, port := range b.needs.Ports {
		if !port.Internal {
			ports = append(ports, port.Backend)
		}
	}
	add := func(rule components.SecurityRule, name string, priority int, ports []int) {
		if rule.Name, rule.Priority, rule.Ports = name, priority, ports; len(ports) > 0 {
			rules = append(rules, rule)
		}
	}
	switch restricted := len(api.AllowedCIDRs) > 0; {
	case !api.Private():
		if restricted {
			// Nodes reach a public API from outside, like anybody else.
			toMasters.SourceAddress = b.egressAddress
		}
		add(toMasters, "apiserver_in", 101, ports[:1])
		add(toMasters, "ports_in", 102, ports[1:])
	case restricted:
		toMasters.Sources = slices.Concat(api.AllowedCIDRs, []netip.Prefix{subnets.MastersCIDR, subnets.NodesCIDR})
		if pods := b.Cluster.Network.PodCIDR; pods.IsValid() {
			toMasters.Sources = append(toMasters.Sources, pods)
		}
		add(toMasters, "apiserver_in", 101, ports)
		add(components.SecurityRule{Destination: toMasters.Destination, SourceTag: "AzureLoadBalancer"}, "apiserver_probe_in", 103, ports)
		add(components.SecurityRule{Destination: toMasters.Destination, Deny: true}, "apiserver_deny", 104, ports)
	}
	if ssh := b.Cluster.SSH; ssh.Access == spec.SSHPublic || ssh.Access == spec.SSHJumpHost {
		add(components.SecurityRule{Sources: ssh.AllowedCIDRs}, "ssh_in", 110, []int{22})
	}
	return rules
}

func (b *build) addBastion(subnetID pulumi.StringInput) error {
	name, location := b.needs.Names.Bastion, pulumi.String(b.Cluster.Location)
	address, err := network.NewPublicIPAddress(b.ctx, name+"-ip", &network.PublicIPAddressArgs{
		ResourceGroupName: b.placement.ResourceGroup, PublicIpAddressName: pulumi.String(name + "-ip"), Location: location, Tags: b.tags(),
		Sku: network.PublicIPAddressSkuArgs{Name: pulumi.String("Standard")}, PublicIPAllocationMethod: pulumi.String("Static"),
	}, b.loose(native.KeepAddress())...)
	if err != nil {
		return err
	}
	_, err = network.NewBastionHost(b.ctx, name, &network.BastionHostArgs{
		ResourceGroupName: b.placement.ResourceGroup, BastionHostName: pulumi.String(name), Location: location, Tags: b.tags(),
		// An ordinary ssh client needs the tunnel, and the tunnel this SKU.
		Sku: network.SkuArgs{Name: pulumi.String("Standard")}, EnableTunneling: pulumi.Bool(true), EnableIpConnect: pulumi.Bool(true),
		IpConfigurations: network.BastionHostIPConfigurationArray{network.BastionHostIPConfigurationArgs{
			Name: pulumi.String("primary"), Subnet: network.SubResourceArgs{Id: subnetID}, PublicIPAddress: network.SubResourceArgs{Id: address.ID()},
		}},
	}, b.loose()...)
	return err
}
