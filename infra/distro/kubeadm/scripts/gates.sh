# The two gates that concern the whole cluster. They run on the first master.

# Each variable AZKUBE_TOKEN_N holds POOL=TOKEN. The old tokens stay until the pools have the new ones.
configure() {
	local variable
	take_lock
	install -m 600 /dev/null "$config/secrets/tokens.yaml"
	for variable in "${!AZKUBE_TOKEN_@}"; do
		token_secret "${!variable%=*}" "${!variable#*=}" >>"$config/secrets/tokens.yaml"
	done
	[[ $image_source == registry.k8s.io ]] || pull_addon_images
	apply_configuration
	await_usable
	# In a cluster that has settled before, the last gate may have no reason to run.
	[[ ! -e $config/roster.json ]] || await_addons '.master and .usable'
}

# A newer azkube may bring newer add-ons. If the mirror lacks one, those that run must stay as they are.
pull_addon_images() {
	local image missing=()
	step "pull the add-ons' images"
	while read -r image; do
		retry 20 pull_image "$image" || missing+=("$image")
	done < <(sed -n 's/^ *image: "\(.*\)"$/\1/p' "$config/addons.yaml" | sort -u)
	((${#missing[@]} == 0)) || fail "no add-on was changed. Put these into the mirror: ${missing[*]}"
}

# token_secret POOL TOKEN
token_secret() {
	cat <<-YAML
		---
		apiVersion: v1
		kind: Secret
		type: bootstrap.kubernetes.io/token
		metadata:
		  name: bootstrap-token-${2%.*}
		  namespace: kube-system
		  labels: {azkube.io/pool: "$1", azkube.io/token-generation: "$token_generation"}
		stringData:
		  token-id: "${2%.*}"
		  token-secret: "${2#*.}"
		  usage-bootstrap-authentication: "true"
		  usage-bootstrap-signing: "true"
		  auth-extra-groups: system:bootstrappers:kubeadm:default-node-token
	YAML
}

apply_configuration() {
	step "apply the add-ons"
	await 300 "the API refuses" apply "$config/addons.yaml"
	await 120 "the API refuses" kube delete "$addon_kinds" --namespace kube-system --wait=false --selector "$(<"$config/disabled-addons")"
	step "apply the pools' join tokens"
	# kubectl's messages can quote the object.
	[[ ! -s $config/secrets/tokens.yaml ]] || await 120 "the API refuses" apply "$config/secrets/tokens.yaml" &>/dev/null
}

# The server refuses unknown fields by itself, so kubectl need not download its schemas.
apply() {
	kube apply --validate=false --server-side --force-conflicts --field-manager azkube --filename "$1"
}

settle() {
	local name leaving=() living=()
	take_lock
	unwatch_departed
	address=$(own_address)
	step "wait for the nodes"
	await 120 "the API does not answer" readmit_nodes
	retry 900 roster_is_present ||
		fail "after 15 minutes these are not Ready: $absent. Each machine has its log in $log.$(suspect_addons)"
	step "check the members of etcd"
	retry 120 roster_votes || fail "$absent is not a healthy member: start that machine, or run azkube replace on it"

	find_leaving
	await_addons .usable "${leaving[@]}"

	# The cloud controller may have deleted some during that wait.
	find_leaving
	drain_nodes "${leaving[@]}"
	remove_members_except in_roster
	for name in "${leaving[@]}"; do
		if node_is "$name" master || ! node_is "$name" alive; then delete_nodes "$name"; else living+=("$name"); fi
	done
	watch_departed "${living[@]}"
	withdraw_tokens
	if [[ $cni != none ]]; then
		step "wait for the cluster's DNS"
		await 300 "no CoreDNS pod is ready" dns_is_ready
		await 60 "the API refuses" spread_dns
	fi
}

# Sets leaving. Nodes that somebody else joined are none of ours.
find_leaving() {
	mapfile -t leaving < <(jq -r --slurpfile roster "$config/roster.json" --arg masters "${node%-*-*}" '$roster[0] as $roster |
		.[] | select(.pool or (.name | test("^" + $masters + "-[0-9]+-[0-9a-f]{6}$"))) | .name |
		select(IN($roster.masters[], $roster.workers[]) or (.[:-6] | IN($roster.scaleSets[].prefix)) | not)' <<<"$nodes")
}

in_roster() {
	jq -e --arg name "$1" 'any(.masters[]; . == $name)' "$config/roster.json" >/dev/null
}

# Sets absent to what is missing.
roster_is_present() {
	absent="all, for the API does not answer"
	read_nodes && absent=$(jq -r --slurpfile roster "$config/roster.json" '$roster[0] as $roster | map(select(.usable).name) as $usable |
		$roster.masters + $roster.workers - $usable + [$roster.scaleSets[] | . as $set |
			(.atLeast - ($usable | map(select(.[:-6] == $set.prefix)) | length)) | select(. > 0) | "\(.) of pool \($set.pool)"] |
		.[:15] | join(", ")' <<<"$nodes") && [[ -z $absent ]]
}

roster_votes() {
	local host
	absent=$node
	read_members "$address" || return
	for absent in $(jq -r '.masters[]' "$config/roster.json"); do
		host=$(awk -v name="$absent" '$2 == name && $4 == "voter" {print $3}' <<<"$members")
		[[ -n $host ]] && etcd_healthy "$host" || return
	done
}

withdraw_tokens() {
	local pools selector
	step "withdraw the old join tokens"
	pools=$(jq -r '.pools | join(",")' "$config/roster.json")
	for selector in "azkube.io/token-generation!=$token_generation" "azkube.io/pool${pools:+ notin ($pools)}"; do
		await 60 "the API refuses" kube --namespace kube-system delete secrets --selector "azkube.io/token-generation,$selector"
	done
}

dns_is_ready() {
	kube --namespace kube-system get deployment coredns --output json | jq -e '.status.availableReplicas > 0'
}

# CoreDNS starts while the first master is the only node. Left there, it would die with that machine.
# The scheduler prefers another node for the pod that replaces one.
spread_dns() {
	local crowded
	read_nodes || return
	(($(jq 'map(select(.usable)) | length' <<<"$nodes") > 1)) || return 0
	crowded=$(kube --namespace kube-system get pods --selector k8s-app=kube-dns --output json | jq -r '
		[.items[] | select(.metadata.deletionTimestamp == null)] |
		select(length > 1 and all(.status.containerStatuses[0].ready) and (map(.spec.nodeName) | unique | length) == 1)[0].metadata.name') || return
	[[ -z $crowded ]] || kube --namespace kube-system delete pod --wait=false "$crowded"
}
