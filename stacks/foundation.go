package stacks

import (
	"cmp"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/native"
)

// foundation is the group's contents that machines stand on. What the cluster lacks is nil.
type foundation struct {
	mastersIdentity, nodesIdentity identity
	attestationURL                 pulumi.StringInput

	vnetID, mastersSubnetID, nodesSubnetID pulumi.StringInput
	securityGroup                          *components.SecurityGroup
	egressAddress                          pulumi.StringInput
}

type identity struct{ id, clientID pulumi.StringInput }

func (b *build) place() native.Place {
	return native.Place{Group: b.placement.ResourceGroup, Location: b.placement.Location, Tags: b.placement.Tags}
}

func (b *build) groupID() string {
	return "/subscriptions/" + b.provisioned.SubscriptionID + "/resourceGroups/" + b.needs.Names.Group
}

// timeouts is for the resources that no component holds.
func (b *build) timeouts() pulumi.ResourceOption {
	t := b.Cluster.Timeouts
	return pulumi.Timeouts(&pulumi.CustomTimeouts{Create: t.Create.String(), Update: t.Update.String(), Delete: t.Delete.String()})
}

// loose gives the options of a resource in the group that no component holds.
func (b *build) loose(more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	return slices.Concat(b.inGroup, more, []pulumi.ResourceOption{b.timeouts()})
}

func (b *build) addGroup() error {
	name, timeouts := b.needs.Names.Group, b.Cluster.Timeouts
	b.provisioned.ResourceGroup = name
	b.placement = components.Placement{
		ResourceGroup: pulumi.String(name), Location: b.Cluster.Location, Tags: distro.MergeTags(b.Cluster.Tags, b.needs.Tags),
		Timeouts: components.Timeouts{Create: time.Duration(timeouts.Create), Update: time.Duration(timeouts.Update), Delete: time.Duration(timeouts.Delete)},
	}
	if !b.Cluster.ResourceGroup.Existing {
		// If Azure refuses to delete the group, the keys must still be in the state.
		group, err := native.NewResourceGroup(b.ctx, name, b.place(), b.timeouts(), pulumi.DependsOn(slices.Clone(b.all)))
		if err != nil {
			return err
		}
		// One call then deletes everything, with what the cloud controller made and we could not name.
		b.placement.ResourceGroup, b.inGroup = native.NameOf(group, name), []pulumi.ResourceOption{pulumi.DeletedWith(group)}
	}
	if !b.Cluster.Attestation {
		return nil
	}
	provider, err := native.NewAttestationProvider(b.ctx, b.Cluster.Name+"-attestation", b.place(), b.needs.Names.Attest, b.loose()...)
	if err != nil {
		return err
	}
	b.attestationURL = native.Steady(b.ctx, provider, provider.AttestURI, func(id spec.ID) (string, error) {
		return native.LookupAttestationURI(b.ctx, id.Group(), id.Name())
	})
	return nil
}

func (b *build) addIdentities() (err error) {
	var nodes distro.Role
	for _, name := range b.Cluster.PoolNames() {
		role := b.needs.Pools[name]
		nodes.Identity, nodes.Roles = nodes.Identity || role.Identity, append(nodes.Roles, role.Roles...)
	}
	masters, names, borrowed := b.needs.Masters, b.needs.Names, b.Cluster.Identity
	shared := names.MastersIdentity == names.NodesIdentity && borrowed.NodesID == ""
	if shared {
		masters.Roles = slices.Concat(masters.Roles, nodes.Roles)
	}
	if b.mastersIdentity, err = b.addIdentity(names.MastersIdentity, masters, borrowed.MastersID, b.provisioned.MastersClientID); err != nil || shared {
		b.nodesIdentity = b.mastersIdentity
		return err
	}
	b.nodesIdentity, err = b.addIdentity(names.NodesIdentity, nodes, borrowed.NodesID, b.provisioned.NodesClientID)
	return err
}

func (b *build) addIdentity(name string, role distro.Role, borrowedID, borrowedClientID string) (identity, error) {
	if borrowedID != "" {
		return identity{pulumi.String(borrowedID), pulumi.String(borrowedClientID)}, nil
	} else if !role.Identity {
		return identity{}, nil
	}
	made, err := components.NewIdentity(b.ctx, name, components.IdentityArgs{Placement: b.placement}, b.inGroup...)
	if err != nil {
		return identity{}, err
	}
	grant := func(suffix, scope string, role distro.AzureRole, opts ...pulumi.ResourceOption) error {
		first := len(b.all)
		_, err := components.NewGrant(b.ctx, name+"-"+suffix, components.GrantArgs{Identity: made, Scope: pulumi.String(scope), RoleID: role.ID}, opts...)
		b.beforeMachines = append(b.beforeMachines, b.all[first:]...)
		return err
	}
	slices.SortFunc(role.Roles, func(a, b distro.AzureRole) int { return cmp.Compare(a.Name, b.Name) })
	for _, azureRole := range slices.Compact(role.Roles) {
		if err := grant(azureRole.Name, b.groupID(), azureRole, b.inGroup...); err != nil {
			return identity{}, err
		}
	}
	if network := b.Cluster.Network; network.IsExisting() && len(role.Roles) > 0 {
		// It lies outside the group, so it is deleted by itself.
		err = grant("network", string(spec.ID(network.Existing.NodesSubnetID).Top()), distro.NetworkContributor())
	}
	return identity{made.ID, made.ClientID}, err
}
