#!/bin/bash
# Fills the current folder, a step of prepare.sh, with what the lab's mirror serves: Debian's packages,
# and a signed repository for each version of Kubernetes in the cache, laid out as on pkgs.k8s.io.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=automation/lab/prepare/repository.sh
source "$here/repository.sh"

# pack NAME VERSION DEPENDS turns the folder `tree` into a package in $repository.
pack() {
  mkdir -p tree/DEBIAN "$repository/amd64"
  printf 'Package: %s\nVersion: %s\nArchitecture: amd64\nMaintainer: azkube lab\nDepends: %s\nDescription: %s\n' \
    "$1" "$2" "$3" "$1" >tree/DEBIAN/control
  dpkg-deb --build -Znone tree "$repository/amd64/$1_$2_amd64.deb" >/dev/null
  rm -r tree
}

ln -s ../packages-debian/{debian,updates} .

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -r "$GNUPGHOME"' EXIT
gpg --quiet --batch --import ../key/secret.asc

# As upstream, the oldest minors keep a copy of the key that has expired.
while read -r version; do
  copy=lasting
  [[ $version != 1.3[34].* ]] || copy=expired
  install -Dm644 "../key/$copy.asc" "kubernetes/core:/stable:/v${version%.*}/deb/Release.key"
done <"$here/../versions"

for stamp in ../stamps/kubernetes-*; do
  version=${stamp##*-}
  repository=kubernetes/core:/stable:/v${version%.*}/deb
  programs=../kubernetes-$version
  for plugin in bridge host-local loopback portmap bandwidth; do
    install -D "../packages-debian/cni/$plugin" "tree/opt/cni/bin/$plugin"
  done
  pack kubernetes-cni 1.1.1-1.1 libc6
  install -D "$programs/kubectl" tree/usr/bin/kubectl
  pack kubectl "$version-1.1" libc6
  install -D "$programs/kubeadm" tree/usr/lib/kubeadm/kubeadm
  install -D "$here/packages/kubeadm.sh" tree/usr/bin/kubeadm
  install -Dm644 -t tree/usr/lib/systemd/system/kubelet.service.d "$here/packages/10-kubeadm.conf"
  pack kubeadm "$version-1.1" libc6
  install -D "$programs/kubelet" tree/usr/bin/kubelet
  install -Dm644 -t tree/usr/lib/systemd/system "$here/packages/kubelet.service"
  mkdir -p tree/{DEBIAN,etc/default,etc/kubernetes/manifests,var/lib/kubelet}
  # A conffile, so that an upgrade meets dpkg's question if the node has changed it.
  echo KUBELET_EXTRA_ARGS= >tree/etc/default/kubelet
  echo /etc/default/kubelet >tree/DEBIAN/conffiles
  pack kubelet "$version-1.1" 'iptables, kubernetes-cni, iproute2, mount, util-linux, ethtool, libc6'
  index "$repository"
  gpg --quiet --batch --clearsign --output "$repository/InRelease" "$repository/Release"
done
