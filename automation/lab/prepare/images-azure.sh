#!/bin/bash
# Makes the images of Azure's controllers. Each has its program where the published image has it.
set -euo pipefail
# shellcheck source=automation/lab/prepare/image.sh
source "$(dirname "$0")/image.sh"

install -D ../standin/standin tree/cluster-autoscaler
seal
publish autoscaling/cluster-autoscaler any

install -D ../attacher/attacher tree/csi-attacher
seal
publish oss/v2/kubernetes-csi/csi-attacher any /csi-attacher

for program in csi-{provisioner,resizer,node-driver-registrar} livenessprobe; do
  install -D "../sidecars/$program" "tree/$program"
  seal
  publish "oss/v2/kubernetes-csi/$program" any "/$program"
done

# With both of these, Azure's identity library asks the lab for its tokens, and never Azure's own address.
environment+=(IDENTITY_ENDPOINT=http://198.18.0.2/metadata/identity/oauth2/token IDENTITY_HEADER=lab)

for program in cloud-{controller,node}-manager; do
  install -D -t tree/usr/local/bin "../cloud-provider/$program"
  seal
  publish "oss/v2/kubernetes/azure-$program" any "/usr/local/bin/$program"
done

install -D -t tree ../disk-driver/azurediskplugin
install -Dm644 ../tls/ca.crt tree/etc/ssl/certs/ca-certificates.crt
borrow /usr/bin/{mount,umount,findmnt} /etc/mke2fs.conf \
  /usr/sbin/{blkid,blockdev,wipefs,fsck,fsck.ext{2,4},mkfs.ext4,dumpe2fs,resize2fs}
seal
publish oss/v2/kubernetes-csi/azuredisk-csi any /azurediskplugin
