#!/bin/sh
# From 1.35, kubeadm refuses the cgroup v1 of the lab's machine.
case "${1:-} ${2:-}" in
"init phase" | "join phase") ;;
"init "* | "join "* | "upgrade apply" | "upgrade node") set -- "$@" --ignore-preflight-errors=SystemVerification ;;
esac
exec /usr/lib/kubeadm/kubeadm "$@"
