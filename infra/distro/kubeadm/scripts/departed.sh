# The Nodes of removed workers. The engine deletes machines after the last gate, and the cloud controller
# takes a single VM that has vanished for an error. So a service on this master finishes the removal.
#
# A running kubelet never registers again, and the change may yet be reverted. So a Node stays, cordoned,
# for as long as its kubelet reports.

departed=$state/departed
departed_unit=/etc/systemd/system/azkube-departed.service

# watch_departed NAME... The unit is enabled, in case this machine restarts first.
watch_departed() {
	(($#)) || return 0
	step "arrange to delete the Node of $* once its machine is gone"
	printf '%s\n' "$@" >"$departed"
	cat >"$departed_unit" <<-UNIT
		[Unit]
		Description=Deletes the Nodes of removed workers
		ConditionPathExists=$departed
		[Service]
		ExecStart=/usr/local/sbin/azkube-node forget_departed
		[Install]
		WantedBy=multi-user.target
	UNIT
	systemctl daemon-reload
	systemctl enable azkube-departed
	systemctl restart azkube-departed
}

# The next update's last gate decides afresh which nodes go.
unwatch_departed() {
	rm -f "$departed"
}

forget_departed() {
	while [[ -e $departed ]]; do
		sleep 5
		(flock --nonblock 9 && forget_silent) 9>/run/azkube.lock || true
	done
}

forget_silent() {
	local name names living=()
	names=$(cat "$departed") && read_nodes || return
	for name in $names; do
		if node_is "$name" alive; then
			living+=("$name")
		else
			kube delete node --ignore-not-found --wait=false "$name" || return
		fi
	done
	if ((${#living[@]})); then printf '%s\n' "${living[@]}" >"$departed"; else unwatch_departed; fi
}
