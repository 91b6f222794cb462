#!/bin/bash
# images-kubernetes.sh VERSION ETCD_TAG makes the images of one version of Kubernetes.
set -euo pipefail
# shellcheck source=automation/lab/prepare/image.sh
source "$(dirname "$0")/image.sh"
version=$1 etcd_tag=$2

for program in kube-{apiserver,controller-manager,scheduler}; do
  install -D -t tree/usr/local/bin "../kubernetes-$version/$program"
  add_loader
  seal
  publish "$program" "v$version"
done

install -D -t tree/usr/bin "../kubernetes-$version/kube-proxy"
install -D "$(dirname "$0")/kube-proxy.sh" tree/usr/local/bin/kube-proxy
add_shell
add_iptables
seal
publish kube-proxy "v$version"

install -D -t tree/usr/local/bin "../etcd-${etcd_tag%.*}"/*
seal
publish etcd "$etcd_tag"
