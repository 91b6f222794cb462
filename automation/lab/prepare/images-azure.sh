#!/bin/bash
# Makes the images of Azure's controllers.
set -euo pipefail
# shellcheck source=automation/lab/prepare/image.sh
source "$(dirname "$0")/image.sh"

install -D ../standin/standin tree/usr/local/bin/standin
for name in azurediskplugin cluster-autoscaler usr/local/bin/cloud-{controller,node}-manager; do
  ln -s /usr/local/bin/standin "tree/$name"
done
seal
publish autoscaling/cluster-autoscaler any
publish oss/v2/kubernetes/azure-cloud-controller-manager any
publish oss/v2/kubernetes/azure-cloud-node-manager any
for name in azuredisk-csi csi-{provisioner,attacher,resizer,node-driver-registrar} livenessprobe; do
  publish "oss/v2/kubernetes-csi/$name" any /azurediskplugin
done
