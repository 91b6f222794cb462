#!/bin/bash
# Fills the current folder, a step of prepare.sh, with two package sources: debian, the part of the
# distribution's archive that a node needs, and updates, with the containerd of Ubuntu 24.04. The CNI
# plugins go to the folder cni.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=automation/lab/prepare/repository.sh
source "$here/repository.sh"

chroot ../base sh -ec 'apt-get update; apt-get install -y --download-only --no-install-recommends \
  containerd containernetworking-plugins conntrack ethtool jq socat' >log
mkdir -p {debian,updates}/amd64
for package in ../base/var/cache/apt/archives/*.deb; do
  dpkg-deb --raw-extract "$package" tree
  name=$(dpkg-deb --field "$package" Package)
  rm "$package"
  if [[ $name == containernetworking-plugins ]]; then
    mv tree/usr/lib/cni cni
  else
    dpkg-deb --build -Znone tree "debian/amd64/$name.deb" >/dev/null
  fi
  if [[ $name == containerd ]]; then
    cp ../containerd/* tree/usr/bin/
    rm tree/DEBIAN/md5sums
    # containerd 2's own unit sets no limit on open files.
    sed -i /^LimitNOFILE/d tree/usr/lib/systemd/system/containerd.service
    sed -i "s/^Version: .*/Version: $(awk '/containerd\/v2 v/ {print substr($2, 2)}' "$here/tools/containerd/go.mod")/" tree/DEBIAN/control
    dpkg-deb --build -Znone tree updates/amd64/containerd.deb >/dev/null
  fi
  rm -r tree
done
index debian
index updates

rm log
