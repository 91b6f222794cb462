package arm

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// filters finds what the security groups on each member's subnet and NIC say of a rule with a floating IP.
func filters(tx *store.Tx, rule BalancingRule, internal bool) map[netip.Addr][]Filter {
	all := map[netip.Addr][]Filter{}
	for _, machine := range slices.Concat(tx.OfType(VM), tx.OfType(Instance)) {
		nic, place := nicOf(tx, machine), machine.Body
		if machine.Token == VM {
			place = primary(nic.List("ipConfigurations"))
		}
		member, _ := netip.ParseAddr(place.Str("privateIPAddress"))
		if !slices.Contains(rule.Members, member) {
			continue
		}
		for _, guarded := range []object{bodyOf(tx.Get(place.Str("subnet.id"))), nic} {
			if group := guarded.Str("networkSecurityGroup.id"); group != "" {
				all[member] = append(all[member], filter(tx, group, rule, internal))
			}
		}
		if all[member] == nil && !internal {
			all[member] = []Filter{nil} // A Standard public frontend is closed until a group opens it.
		}
	}
	return all
}

// filter takes a public frontend's callers for the Internet, and an internal one's for the VirtualNetwork.
func filter(tx *store.Tx, group string, rule BalancingRule, internal bool) (verdicts Filter) {
	everyone, tag := netip.PrefixFrom(netip.IPv4Unspecified(), 0), "Internet"
	if internal {
		tag = "VirtualNetwork"
	}
	rangesOf := func(line object, end string) (found []netip.Prefix) {
		for _, text := range append(line.Strs(end+"AddressPrefixes"), line.Str(end+"AddressPrefix")) {
			if text == "*" || strings.EqualFold(text, tag) {
				found = append(found, everyone)
			} else if prefix := addressOrRange(text); prefix.Addr().Is4() {
				found = append(found, prefix)
			}
		}
		return found
	}
	lines := childrenOf(tx, group, SecurityRule)
	slices.SortFunc(lines, func(a, b *store.Record) int { return a.Body.Int("priority") - b.Body.Int("priority") })
	for _, record := range lines {
		line := record.Body
		toFrontend := slices.ContainsFunc(rangesOf(line, "destination"), func(p netip.Prefix) bool {
			return p.Contains(rule.Frontend.Addr())
		})
		if toFrontend && line.Is("direction", "Inbound") && line.Is("protocol", "*", rule.Protocol) && opens(line, rule.BackendPort) {
			for _, source := range rangesOf(line, "source") {
				verdicts = append(verdicts, Verdict{source, line.Is("access", "Allow")})
			}
		}
	}
	if internal {
		verdicts = append(verdicts, Verdict{everyone, true}) // Azure's default rule AllowVnetInBound.
	}
	return verdicts
}

func opens(line object, port int) bool {
	return slices.ContainsFunc(append(line.Strs("destinationPortRanges"), line.Str("destinationPortRange")), func(text string) bool {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		// The rules have checked both.
		low, _ := strconv.Atoi(from)
		high, _ := strconv.Atoi(to)
		return text == "*" || low <= port && port <= high
	})
}
