# Nodes, through the Kubernetes API.

# Marks a cordon as ours. The binary uses the same marks.
departing=azkube.io/departing
exclusion=node.kubernetes.io/exclude-from-external-load-balancers
# Marks an exclusion as ours. kubeadm gives the masters one for good, and a user may give any node one.
excluded=azkube.io/excluded

kube() {
	kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir "$state/kubectl" --request-timeout 20s "$@"
}

# read_nodes sets nodes to a JSON list. A node is usable once it is Ready and Azure's node manager has
# initialised it. Without a pod network of ours, it only has to be alive.
read_nodes() {
	nodes=$(kube get nodes --output json | jq -ec --arg cni "$cni" --arg exclusion "$exclusion" '[.items[] |
		([.status.conditions[]? | select(.type == "Ready").status][0] // "Unknown") as $ready | {
			name: .metadata.name, pool: .metadata.labels["azkube.io/pool"], version: .status.nodeInfo.kubeletVersion,
			master: (.metadata.labels | has("node-role.kubernetes.io/control-plane")),
			address: [.status.addresses[]? | select(.type == "InternalIP").address][0],
			excluded: ((.metadata.labels[$exclusion] // "false") != "false"),
			retiring: any(.spec.taints[]?; .key == "ToBeDeletedByClusterAutoscaler"),
			ready: ($ready == "True"), alive: ($ready != "Unknown"),
			usable: (($ready == "True" or ($cni == "none" and $ready == "False")) and
				all(.spec.taints[]?; .key != "node.cloudprovider.kubernetes.io/uninitialized"))}]')
}

# node_is NAME FIELD
node_is() {
	jq -e --arg name "$1" --arg field "$2" 'any(.name == $name and .[$field])' <<<"$nodes" >/dev/null
}

is_usable() {
	read_nodes && node_is "$node" usable
}

await_usable() {
	step "wait until the node is Ready"
	retry 600 is_usable ||
		fail "after 600 s, it is not: look at the pod network's and cloud-node-manager's pods in kube-system.$(suspect_addons)"
}

# cordon_nodes NAME... marks each cordon in the same write, and leaves a user's cordon unmarked.
cordon_nodes() {
	local name open
	open=$(kube get nodes --field-selector spec.unschedulable=false --output name) || return
	for name; do
		grep -qxF "node/$name" <<<"$open" || continue
		kube patch node "$name" --type merge \
			--patch '{"metadata": {"labels": {"'"$departing"'": "true"}}, "spec": {"unschedulable": true}}' || return
	done
}

# Undoes our own cordons and exclusions, also those of an interrupted run, and nobody else's.
readmit_nodes() {
	local name cordoned
	kube label nodes --selector "$excluded" "$exclusion-" "$excluded-" || return
	cordoned=$(kube get nodes --selector "$departing" --output name) || return
	for name in $cordoned; do
		kube patch "$name" --type merge \
			--patch '{"metadata": {"labels": {"'"$departing"'": null}}, "spec": {"unschedulable": null}}' || return
	done
}

delete_nodes() {
	(($#)) || return 0
	step "delete the Node of $*"
	await 120 "the API refuses" kube delete nodes --ignore-not-found --wait=false "$@"
}
