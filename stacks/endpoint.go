package stacks

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/internal/native"
)

// endpoint is how the API is reached.
type endpoint struct {
	// apiHost and apiAddress are the public load balancer's, if there is one.
	apiHost, apiAddress pulumi.StringInput
	backendPoolIDs      []pulumi.StringInput
	// publicZone is nil unless azkube made one.
	publicZone *network.Zone
}

// record is an A record, named relative to the cluster's own domain.
type record struct {
	name    string
	address pulumi.StringInput
	ttl     float64
}

func (b *build) addEndpoint() error {
	private := b.Cluster.API.Private()
	if private || b.needs.InternalAPI {
		balancer, err := b.addBalancer(true)
		if err != nil {
			return err
		}
		if err := b.addPrivateZone(balancer.Address); err != nil {
			return err
		}
		b.apiHost, b.apiAddress = pulumi.String("api."+b.needs.Names.Zone), balancer.Address
	}
	if !private {
		balancer, err := b.addBalancer(false)
		if err != nil {
			return err
		}
		b.apiHost, b.apiAddress = balancer.FQDN, balancer.Address
	}
	// A private address is published only in a zone that the user points to.
	if dns := b.Cluster.DNS; dns.ResourceGroup != "" || dns.BaseDomain != "" && !private {
		return b.addPublicRecords()
	}
	return nil
}

func (b *build) addBalancer(internal bool) (*components.ApiLoadBalancer, error) {
	names := b.needs.Names.Public
	args := components.ApiLoadBalancerArgs{Placement: b.placement, Zones: b.Cluster.RegionZones()}
	if internal {
		names, args.SubnetID = b.needs.Names.Internal, b.mastersSubnetID
	} else {
		args.DNSLabel, args.AddressName = names.DNSLabel, names.Address
		args.Shared, args.ProtectAddress = b.needs.SharedLoadBalancer, b.Cluster.Protect
	}
	args.FrontendName, args.PoolName = names.Frontend, names.Pool
	if internal == b.Cluster.API.Private() {
		args.BalancerTags = b.needs.LoadBalancerTags
	}
	for _, port := range b.needs.Ports {
		if internal || !port.Internal {
			args.Ports = append(args.Ports, components.Port{Name: port.Name, Frontend: port.Frontend, Backend: port.Backend, ProbePath: port.ProbePath})
		}
	}
	balancer, err := components.NewApiLoadBalancer(b.ctx, names.Name, args, b.inGroup...)
	if err != nil {
		return nil, err
	}
	b.backendPoolIDs = append(b.backendPoolIDs, balancer.BackendPoolID)
	return balancer, nil
}

func (b *build) records(api pulumi.StringInput, names ...string) (records []record) {
	for _, name := range slices.Concat([]string{"api"}, names) {
		records = append(records, record{name, api, 60})
	}
	if b.needs.IngressRecord != "" && b.next.IngressIP != "" {
		records = append(records, record{b.needs.IngressRecord, pulumi.String(b.next.IngressIP), 300})
	}
	return records
}

const global = pulumi.String("global")

func (b *build) addPrivateZone(address pulumi.StringInput) error {
	names, group := b.needs.Names, b.placement.ResourceGroup
	zone, err := network.NewPrivateZone(b.ctx, names.Zone, &network.PrivateZoneArgs{
		ResourceGroupName: group, PrivateZoneName: pulumi.String(names.Zone), Location: global, Tags: b.tags(),
	}, b.loose()...)
	if err != nil {
		return err
	}
	zoneName := native.NameOf(zone, names.Zone)
	link, err := network.NewVirtualNetworkLink(b.ctx, names.ZoneLink, &network.VirtualNetworkLinkArgs{
		ResourceGroupName: group, PrivateZoneName: zoneName, VirtualNetworkLinkName: pulumi.String(names.ZoneLink), Location: global, Tags: b.tags(),
		VirtualNetwork: network.SubResourceArgs{Id: b.vnetID}, RegistrationEnabled: pulumi.Bool(false),
	}, b.loose()...)
	if err != nil {
		return err
	}
	b.beforeMachines = append(b.beforeMachines, link)
	for _, record := range b.records(address, b.needs.InternalRecords...) {
		made, err := network.NewPrivateRecordSet(b.ctx, record.name+"."+names.Zone, &network.PrivateRecordSetArgs{
			ResourceGroupName: group, PrivateZoneName: zoneName, RelativeRecordSetName: pulumi.String(record.name), RecordType: pulumi.String("A"),
			Ttl: pulumi.Float64(record.ttl), ARecords: network.ARecordArray{network.ARecordArgs{Ipv4Address: record.address}},
		}, b.loose()...)
		if err != nil {
			return err
		}
		b.beforeMachines = append(b.beforeMachines, made)
	}
	return nil
}

func (b *build) addPublicRecords() (err error) {
	dns, domain := b.Cluster.DNS, b.needs.Names.Zone
	// Records in a borrowed zone outlive the group, so they are deleted by themselves.
	var group, zone pulumi.StringInput = pulumi.String(dns.ResourceGroup), pulumi.String(dns.BaseDomain)
	within, opts := strings.TrimSuffix("."+domain, "."+dns.BaseDomain), []pulumi.ResourceOption{b.timeouts()}
	if dns.ResourceGroup == "" {
		b.publicZone, err = network.NewZone(b.ctx, domain, &network.ZoneArgs{
			ResourceGroupName: b.placement.ResourceGroup, ZoneName: pulumi.String(domain), Location: global, Tags: b.tags(),
		}, b.loose()...)
		if err != nil {
			return err
		}
		group, zone, within, opts = b.placement.ResourceGroup, native.NameOf(b.publicZone, domain), "", b.loose()
	}
	for _, record := range b.records(b.apiAddress) {
		_, err := network.NewRecordSet(b.ctx, record.name+"."+domain, &network.RecordSetArgs{
			ResourceGroupName: group, ZoneName: zone, RelativeRecordSetName: pulumi.String(record.name + within), RecordType: pulumi.String("A"),
			Ttl: pulumi.Float64(record.ttl), ARecords: network.ARecordArray{network.ARecordArgs{Ipv4Address: record.address}},
		}, opts...)
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitProvisioned waits for what Azure decides, of which boot data is a pure function.
func (b *build) awaitProvisioned() error {
	sample := distro.SampleProvisioned(b.Cluster, b.needs.Names)
	var host, address string
	for _, fact := range []struct {
		output pulumi.StringInput
		into   *string
		guess  string
	}{
		{b.apiHost, &host, sample.API.Host},
		{b.apiAddress, &address, sample.API.Address},
		{b.mastersIdentity.clientID, &b.provisioned.MastersClientID, sample.MastersClientID},
		{b.nodesIdentity.clientID, &b.provisioned.NodesClientID, sample.NodesClientID},
		{b.attestationURL, &b.provisioned.AttestationURL, sample.AttestationURL},
	} {
		if fact.output == nil {
			continue
		}
		text, known, err := await(b.ctx, fact.output.ToStringOutput())
		switch {
		case err != nil:
			return err
		case !known && !b.ctx.DryRun():
			return errStepFailed
		case !known:
			text, b.guessed = fact.guess, true
		}
		*fact.into = text
	}
	b.provisioned.API = distro.NewProvisionedAPI(b.Cluster, b.needs.Names, host, address)
	return nil
}

// known is text that was made from the provisioned values, which a preview must not show if it guessed them.
func (b *build) known(text string) pulumi.StringOutput {
	if b.guessed {
		return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return text }).(pulumi.StringOutput)
	}
	return pulumi.String(text).ToStringOutput()
}
