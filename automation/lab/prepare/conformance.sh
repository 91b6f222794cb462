#!/bin/bash
# conformance.sh CACHE adds Kubernetes' own tests and their images to a cache that prepare.sh has filled.
set -euo pipefail

cache=${1:?usage: conformance.sh CACHE}
# shellcheck source=automation/lab/prepare/steps.sh
source "$(dirname "$0")/steps.sh"

# suite VERSION
suite() {
  build "$tools" github.com/onsi/ginkgo/v2/ginkgo
  go test -C "$tools" -c -vet=off "${build_flags[@]}" -ldflags="$(version_flags "$1")" -o "$PWD/e2e.test" \
    k8s.io/kubernetes/test/e2e
  ln -s "../kubernetes-$1/kubectl" .
}

# What the tests run in pods, and the files that their images take from the source.
programs() {
  local images
  build "$tools" k8s.io/kubernetes/test/images/{agnhost,nonewprivs}
  # The module pins this one's version and checksum without listing it as a tool, so Go adds a line to a copy.
  cp "$tools"/go.{mod,sum} .
  build "$tools" -mod=mod -modfile="$PWD/go.mod" k8s.io/sample-apiserver
  rm go.{mod,sum}
  images=$(go list -C "$tools" -m -f '{{.Dir}}' k8s.io/kubernetes)/test/images
  install -m 644 -t . "$images"/agnhost/porter/localhost.{crt,key}
  install -Dm644 -t kitten "$images"/kitten/html/*
  install -Dm644 -t nautilus "$images"/nautilus/html/*
}

# A copy of the base with more packages, which the hosts themselves must not have.
debian() {
  cp -a ../base/. .
  # Otherwise the installation would start nginx on this machine.
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin usr/sbin/policy-rc.d
  chroot . sh -ec 'apt-get update; apt-get install -y --no-install-recommends \
    bind9-dnsutils netcat-openbsd nginx; apt-get clean' >../conformance-debian.log 2>&1
}

inputs=("$cache/stamps/base")
step conformance-debian debian
inputs=("$tools/go.mod")
step conformance-programs programs
step conformance suite "$default_version"
inputs=("$here"/{image.sh,images-conformance.sh} "$cache"/stamps/conformance-{debian,programs})
step images-conformance script images-conformance.sh
