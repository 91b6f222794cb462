# Draining: a node gives up its traffic, its pods and its disks. The binary does the same for scale sets.

# How long an evicted pod's successor is waited for, where the drain can also do without it.
successor_seconds=$((drain_seconds < 60 ? drain_seconds : 60))

# drain_nodes NAME... cordons them all first, so that no pod moves twice. If one cannot be drained,
# all take pods and traffic again.
drain_nodes() {
	local name workers=() forwarding=() patience=0
	(($#)) || return 0
	step "cordon $*"
	await 60 "the API refuses" cordon_nodes "$@"
	require_controllers "$@"
	# The cloud controller puts no master in a load balancer.
	for name; do
		node_is "$name" master || workers+=("$name")
	done
	((${#workers[@]} == 0)) || await 60 "the API does not answer" read_traffic
	for name in "${workers[@]}"; do
		serves_locally "$name" || forwarding+=("$name")
	done
	leave_balancers "${forwarding[@]}"

	for name; do
		if node_is "$name" master || [[ " ${forwarding[*]} " == *" $name "* ]]; then
			evict_pods "$name"
			continue
		fi
		# A Service's only node must keep its traffic until the pods have moved.
		if retry "$patience" others_serve_too "$name"; then
			leave_balancers "$name"
			evict_pods "$name"
		else
			evict_pods "$name"
			leave_balancers "$name"
		fi
		patience=$successor_seconds
	done
	for name; do
		await_detached "$name"
	done
}

# stop_drain COMPLAINT REMEDY
stop_drain() {
	retry 60 readmit_nodes || true
	fail "$1. No node was removed. $2, then run up again"
}

# abandon_drain COMPLAINT REMEDY is for a wait that ran out.
abandon_drain() {
	stop_drain "after $drain_seconds s $1" "$2"
}

# require_controllers NAME... stops at the pods that nothing would make again. Those of a dead node are
# lost already, and must not stand in the way of its replacement.
require_controllers() {
	local name unowned=()
	[[ $drain_force != true ]] || return 0
	for name; do
		node_is "$name" alive || continue
		retry 60 find_unowned "$name" || stop_drain "the pods of $name cannot be listed" "See that the API answers"
	done
	((${#unowned[@]})) || return 0
	stop_drain "no controller would make these pods again: $(jq -rn '$ARGS.positional |
		(.[:10] | join(", ")) + if length > 10 then " and \(length - 10) more" else "" end' --args "${unowned[@]}")" \
		"Delete them, or set azkube:drain.force"
}

# find_unowned NAME adds to unowned. A master's own pods are static, and show as mirror pods.
find_unowned() {
	local found
	found=$(pods_on "$1" | jq -r '.items[] |
		select(any(.metadata.ownerReferences[]?; .controller) or .metadata.annotations["kubernetes.io/config.mirror"] or
			IN(.status.phase; "Succeeded", "Failed") or .metadata.deletionTimestamp | not) |
		"\(.metadata.namespace)/\(.metadata.name) on \(.spec.nodeName)"') || return
	[[ -z $found ]] || mapfile -t -O "${#unowned[@]}" unowned <<<"$found"
}

# A dead node's pods can never confirm their end, and go with the Node.
evict_pods() {
	local blocking
	node_is "$1" alive || return 0
	step "drain $1"
	# A pod that names its node gets past a cordon, and the nodes before this one took their time.
	require_controllers "$1"
	if ! evict "$1" 'k8s-app!=kube-dns' "$drain_seconds"; then
		blocking=$(remaining_pods "$1") || blocking="unknown"
		abandon_drain "these pods remain: $blocking" "Relax their disruption budget or make room for them"
	fi
	evict_dns "$1"
}

# evict NAME SELECTOR SECONDS. require_controllers has decided about the pods without a controller.
evict() {
	kube drain "$1" --pod-selector "$2" --timeout "$3s" --ignore-daemonsets --delete-emptydir-data --force \
		--skip-wait-for-delete-timeout 10
}

# CoreDNS's budget is azkube's own, so it may delay a drain and never stop it. This machine is drained
# only for an upgrade, through which a pod that has nowhere to go keeps running.
evict_dns() {
	(($(jq length <<<"$nodes") > 1)) || return 0
	if evict "$1" k8s-app=kube-dns "$successor_seconds" || [[ $1 == "$node" ]]; then return 0; fi
	await 60 "the API refuses" kube --namespace kube-system delete pods --wait=false \
		--selector k8s-app=kube-dns --field-selector "spec.nodeName=$1"
}

pods_on() {
	kube get pods --all-namespaces --field-selector "spec.nodeName=$1" --output json
}

remaining_pods() {
	pods_on "$1" | jq -r '[.items[].metadata | select(.labels["k8s-app"] != "kube-dns") |
		select(all(.ownerReferences[]?; .kind != "DaemonSet" and .kind != "Node")) | .namespace + "/" + .name][:10] | join(", ")'
}

# A disk whose machine is deleted in the middle of a detach is slow to reach its pod's next node.
await_detached() {
	node_is "$1" alive || return 0
	step "wait until the volumes of $1 are detached"
	retry "$drain_seconds" is_detached "$1" ||
		abandon_drain "$1 still has volumes attached" "Look at the log of disk-csi-controller in kube-system"
}

# The pods that a drain leaves, those of DaemonSets, keep their volumes.
is_detached() {
	local attached kept
	attached=$(kube get node "$1" --ignore-not-found --output json | jq '.status.volumesAttached | length') || return
	((${attached:-0} > 0)) || return 0
	kept=$(pods_on "$1" | jq '[.items[].spec.volumes[]? | select(.persistentVolumeClaim or .ephemeral)] | length') &&
		((attached <= kept))
}
