package stacks

import (
	"cmp"
	"net/netip"
	"strings"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/managedidentity/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"

	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/native"
)

// lookUpBorrowed reads what the cluster uses and does not own. None of it enters the state, so no
// destroy can reach it.
func (b *build) lookUpBorrowed() error {
	cluster := b.Cluster
	var problems spec.Problems
	b.provisioned.Network = distro.ProvisionedNetwork{MastersCIDR: cluster.Network.MastersCIDR, NodesCIDR: cluster.Network.NodesCIDR}
	existing := cluster.Network.Existing
	group, zoneGroup := "", cluster.DNS.ResourceGroup
	if cluster.ResourceGroup.Existing {
		group = cluster.GroupName()
	}
	for _, borrowed := range []struct {
		path, value string
		lookUp      func(spec.ID) error
	}{
		{"resourceGroup.name", group, func(spec.ID) error { return native.LookupResourceGroup(b.ctx, group) }},
		{"identity.mastersId", cluster.Identity.MastersID, b.identityInto(&b.provisioned.MastersClientID)},
		{"identity.nodesId", cluster.Identity.NodesID, b.identityInto(&b.provisioned.NodesClientID)},
		{"network.existing.mastersSubnetId", existing.MastersSubnetID, b.subnetInto(&b.provisioned.Network.MastersCIDR, &problems)},
		{"network.existing.nodesSubnetId", existing.NodesSubnetID, b.subnetInto(&b.provisioned.Network.NodesCIDR, &problems)},
		{"backup.storageAccountId", cluster.Backup.StorageAccountID, b.signBackupURL},
		{"dns.resourceGroup", zoneGroup, func(spec.ID) error {
			_, err := network.LookupZone(b.ctx, &network.LookupZoneArgs{ResourceGroupName: zoneGroup, ZoneName: cluster.DNS.BaseDomain})
			return err
		}},
	} {
		if borrowed.value == "" {
			continue
		}
		if err := borrowed.lookUp(spec.ID(borrowed.value)); native.IsNotFound(err) {
			problems.Add(borrowed.path, borrowed.value, "Azure finds nothing to borrow there: correct it, or create it first")
		} else if err != nil {
			return err
		}
	}
	if problems == nil && cluster.Network.IsExisting() {
		problems = cluster.CheckSubnets(b.provisioned.Network.MastersCIDR, b.provisioned.Network.NodesCIDR)
	}
	if problems != nil {
		return &spec.InvalidError{Problems: problems}
	}
	return nil
}

func (b *build) identityInto(clientID *string) func(spec.ID) error {
	return func(id spec.ID) error {
		identity, err := managedidentity.LookupUserAssignedIdentity(b.ctx,
			&managedidentity.LookupUserAssignedIdentityArgs{ResourceGroupName: id.Group(), ResourceName: id.Name()})
		*clientID = native.Deref(identity).ClientId
		return err
	}
}

func (b *build) subnetInto(cidr *netip.Prefix, problems *spec.Problems) func(spec.ID) error {
	return func(id spec.ID) error {
		vnet, err := network.LookupVirtualNetwork(b.ctx, &network.LookupVirtualNetworkArgs{ResourceGroupName: id.Group(), VirtualNetworkName: id.Name()})
		if err != nil {
			return err
		}
		subnet, err := network.LookupSubnet(b.ctx,
			&network.LookupSubnetArgs{ResourceGroupName: id.Group(), VirtualNetworkName: id.Name(), SubnetName: id.Child()})
		if err != nil {
			return err
		}
		*cidr = netip.Prefix{}
		for _, text := range append(subnet.AddressPrefixes, native.Deref(subnet.AddressPrefix)) {
			if prefix, _ := netip.ParsePrefix(text); prefix.Addr().Is4() {
				*cidr = cmp.Or(*cidr, prefix)
			}
		}
		const path = "network.existing"
		switch location := native.Deref(vnet.Location); {
		case !strings.EqualFold(strings.ReplaceAll(location, " ", ""), b.Cluster.Location):
			problems.Add(path, string(id), "is in %s: choose a subnet in %s", location, b.Cluster.Location)
		case !cidr.IsValid():
			problems.Add(path, string(id), "has no IPv4 range: choose another subnet")
		case subnet.NatGateway == nil && subnet.RouteTable == nil:
			b.Warnings.Warn(path, id.Child(), "has neither a NAT gateway nor a route table, so nodes may not reach packages, images or Azure's API")
		}
		return nil
	}
}

// signBackupURL lets the masters add snapshots, and neither read nor overwrite one. Its expiry is
// fixed, so that every run gives the same URL; rotating the account's key withdraws it.
func (b *build) signBackupURL(id spec.ID) (err error) {
	b.provisioned.BackupURL, err = native.Account{Group: id.Group(), Name: id.Name()}.SignedURL(b.ctx,
		native.Grant{Container: b.Cluster.Backup.Container, Permissions: "c", Expiry: time.Date(2099, time.January, 1, 0, 0, 0, 0, time.UTC)})
	return err
}
