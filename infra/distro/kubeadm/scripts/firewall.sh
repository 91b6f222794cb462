#!/bin/sh
# firewall.sh [FRONTEND PORT MASTER] sets the node's packet rules.
set -eu

ensure() {
	table=$1
	shift
	iptables --wait 60 --table "$table" --check "$@" 2>/dev/null || iptables --wait 60 --table "$table" --insert "$@"
}

# Instance metadata hands out the machine's identity, and the agent's host its protected settings.
# Only forwarded packets pass this chain, so the host and the pods on its network keep their access.
ensure raw PREROUTING --destination "${AZKUBE_METADATA_ADDRESS:-169.254.169.254}" --jump DROP
for port in 80 32526; do
	ensure raw PREROUTING --destination 168.63.129.16 --protocol tcp --dport "$port" --jump DROP
done

# A backend of an internal load balancer cannot reach itself through it. So a master sends its own
# calls straight to a master: to itself, once it is a member.
if [ $# = 0 ] && [ -f /etc/azkube/api-route ]; then
	read -r frontend port master </etc/azkube/api-route
	set -- "$frontend" "$port" "$master"
fi
if [ $# != 0 ]; then
	iptables --wait 60 --table nat --flush AZKUBE-API 2>/dev/null || iptables --wait 60 --table nat --new-chain AZKUBE-API
	[ "$3" = "$1" ] || ensure nat AZKUBE-API --destination "$1" --protocol tcp --dport "$2" --jump DNAT --to-destination "$3"
	ensure nat OUTPUT --jump AZKUBE-API
fi
