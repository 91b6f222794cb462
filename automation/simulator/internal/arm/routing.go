package arm

import (
	"context"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// route tells the guests about the network, if it has changed.
func (c *Cloud) route(ctx context.Context) error {
	if c.Guests == nil {
		return nil
	}
	c.routing.Lock()
	defer c.routing.Unlock()
	var network Network
	err := c.Do(func(tx *store.Tx) error {
		network = Network{LoadBalancers: loadBalancers(tx), Records: dnsRecords(tx)}
		return nil
	})
	if err != nil || reflect.DeepEqual(network, c.routed) {
		return err
	}
	if err := c.Guests.Route(ctx, network); err != nil {
		return err
	}
	c.routed = network
	return nil
}

func loadBalancers(tx *store.Tx) []LoadBalancer {
	var all []LoadBalancer
	for _, record := range tx.OfType(Balancer) {
		balancer := LoadBalancer{Name: record.Name, Internal: isInternal(record.Body)}
		for _, rule := range record.Body.List("loadBalancingRules") {
			frontend := find(record.Body.List(frontendsKey), "id", rule.Str("frontendIPConfiguration.id"))
			public := bodyOf(tx.Get(frontend.Str("publicIPAddress.id")))
			address, _ := netip.ParseAddr(frontend.Str("privateIPAddress") + public.Str("ipAddress"))
			probe := find(record.Body.List("probes"), "id", rule.Str("probe.id"))
			resolved := BalancingRule{
				Name:        rule.Str("name"),
				Protocol:    rule.Str("protocol"),
				Frontend:    netip.AddrPortFrom(address, uint16(rule.Int("frontendPort"))),
				FQDN:        public.Str("dnsSettings.fqdn"),
				BackendPort: rule.Int("backendPort"),
				Members:     members(tx, poolsOfRule(rule)),
				Probe: Probe{Protocol: probe.Str("protocol"), Path: probe.Str("requestPath"), Port: probe.Int("port"),
					Threshold: probe.Int("probeThreshold"), Interval: time.Duration(probe.Int("intervalInSeconds")) * time.Second},
				FloatingIP: rule.Bool("enableFloatingIP"),
			}
			if resolved.FloatingIP {
				resolved.Filters = filters(tx, resolved, balancer.Internal)
			}
			balancer.Rules = append(balancer.Rules, resolved)
		}
		all = append(all, balancer)
	}
	return all
}

func isInternal(balancer object) bool { return primary(balancer.List(frontendsKey)).Has("subnet") }

func poolsOfRule(rule object) []string {
	if rule.Has("backendAddressPool") {
		return []string{rule.Str("backendAddressPool.id")}
	}
	return ids(rule.List("backendAddressPools"))
}

func members(tx *store.Tx, pools []string) []netip.Addr {
	var addresses []netip.Addr
	for _, pool := range pools {
		listed := find(bodyOf(tx.Get(owner(pool))).List(backendPoolsKey), "id", pool)
		for _, item := range listed.List(addressesKey) {
			if address, err := netip.ParseAddr(item.Str("ipAddress")); err == nil {
				addresses = append(addresses, address)
			}
		}
		for _, user := range tx.Users(pool) {
			for _, holder := range slices.Concat(childrenOf(tx, user.ID, Instance), []*store.Record{user}) {
				for _, item := range append(holder.Body.List("ipConfigurations"), holder.Body) {
					address, err := netip.ParseAddr(item.Str("privateIPAddress"))
					if err == nil && (holder.Token == Instance || find(item.List(poolsKey), "id", pool) != nil) {
						addresses = append(addresses, address)
					}
				}
			}
		}
	}
	return addresses
}

func dnsRecords(tx *store.Tx) []Record {
	var all []Record
	add := func(record Record, addresses ...string) {
		for _, text := range addresses {
			if address, err := netip.ParseAddr(text); err == nil {
				record.Addresses = append(record.Addresses, address)
			}
		}
		if record.FQDN != "" && (record.Addresses != nil || record.CNAME != "") {
			all = append(all, record)
		}
	}
	for _, address := range tx.OfType(PublicIP) {
		add(Record{FQDN: address.Body.Str("dnsSettings.fqdn")}, address.Body.Str("ipAddress"))
	}
	for _, set := range slices.Concat(tx.OfType(Records), tx.OfType(PrivateRecords)) {
		addresses := []string{bodyOf(tx.Get(set.Body.Str("targetResource.id"))).Str("ipAddress")}
		for _, a := range set.Body.List("aRecords") {
			addresses = append(addresses, a.Str("ipv4Address"))
		}
		add(Record{FQDN: strings.TrimSuffix(set.Body.Str("fqdn"), "."), Private: set.Token == PrivateRecords,
			CNAME: set.Body.Str("cnameRecord.cname")}, addresses...)
	}
	return all
}
