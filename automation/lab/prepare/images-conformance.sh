#!/bin/bash
# Makes the images that the conformance tests run, apart from pause and etcd, which the lab has anyway.
set -euo pipefail
# shellcheck source=automation/lab/prepare/image.sh
source "$(dirname "$0")/image.sh"
programs=../conformance-programs
borrow_from=../conformance-debian

# write PATH puts the standard input into the tree.
write() { install -Dm644 /dev/stdin "tree$1"; }

install -D -t tree "$programs/sample-apiserver"
seal
publish e2e-test-images/sample-apiserver any /sample-apiserver

install -Dm4755 "$programs/nonewprivs" tree/nonewprivs
seal
publish e2e-test-images/nonewprivs any '' /nonewprivs

add_shell
# Debian's busybox shell drops variables with names such as a-b, which tests look for with a plain `sh`.
# Others expect busybox's own messages from /bin/sh.
borrow /usr/bin/bash
ln -s bash tree/usr/bin/sh
seal
publish e2e-test-images/busybox 1.37.0-2 '' sh

# The other images share this layer, so that a host unpacks it once.
add_shell
borrow /usr/bin/{bash,curl,dig,getent,ip,nc.openbsd,nslookup,ss} /usr/sbin/nginx
ln -s nc.openbsd tree/usr/bin/nc
# Debian's busybox shell would prefer its own nc and nslookup to those.
ln -sf /usr/bin/bash tree/bin/sh
ln -s /usr/bin/bash tree/bin/bash
printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/false | write /etc/passwd
printf '%s\n' root:x:0: nogroup:x:65534: | write /etc/group
seal
shared=("${layers[@]}")
publish e2e-test-images/glibc-dns-testing any '' bash

mkdir -p tree/var/{lib,log}/nginx
echo 'nginx in the lab' | write /srv/index.html
write /etc/nginx/nginx.conf <<'END'
daemon off;
pid /tmp/nginx.pid;
events {}
http {
  access_log off;
  server {
    listen 80;
    root /srv;
  }
}
END
seal_over "${shared[@]}"
publish e2e-test-images/nginx any '' nginx

install -D -t tree "$programs/agnhost"
install -m 644 -t tree "$programs"/localhost.{crt,key}
ln -s agnhost tree/agnhost-2
mkdir tree/uploads
seal_over "${shared[@]}"
agnhost=("${layers[@]}")
publish e2e-test-images/agnhost any /agnhost pause

# Tests update pods from this older tag to the current one, so the two must be different images.
echo 2.55 | write /etc/tag
seal_over "${agnhost[@]}"
publish e2e-test-images/agnhost 2.55 /agnhost pause

install -Dm644 -t tree "$programs"/nautilus/*
seal_over "${agnhost[@]}"
publish e2e-test-images/nautilus any /agnhost test-webserver

install -Dm644 -t tree "$programs"/kitten/*
# The test of image volumes knows that the image is mounted when it finds its upstream base's name here.
echo 'NAME="Debian, in place of Alpine Linux"' | write /etc/os-release
seal_over "${agnhost[@]}"
publish e2e-test-images/kitten any /agnhost test-webserver
