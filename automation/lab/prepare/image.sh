# shellcheck shell=bash
# Fills the current folder, a step of prepare.sh, with container images: blobs/DIGEST, and
# tags/REPOSITORY/TAG, which holds a manifest's digest. A repository is named without its registry,
# and the tag `any` stands for all that it lacks.
mkdir blobs
oci=application/vnd.oci.image

# store FILE moves the file among the blobs and prints its digest.
store() {
  local digest
  digest=sha256:$(sha256sum <"$1" | cut -c-64)
  mv "$1" "blobs/$digest"
  echo "$digest"
}

# describe KIND DIGEST
describe() { printf '{"mediaType":"%s","digest":"%s","size":%s}' "$oci.$1" "$2" "$(stat -c %s "blobs/$2")"; }

# Turns the folder `tree` into the layer of the images that follow.
seal() {
  install -d -m 1777 tree/tmp
  tar -C tree --owner=0 --group=0 -cf blob .
  layers=("$(store blob)")
  rm -r tree
}

# seal_over LAYER... does the same, and puts these layers below it.
seal_over() {
  seal
  layers=("$@" "${layers[@]}")
}

# publish REPOSITORY TAG [ENTRYPOINT [COMMAND]] gives the image the variables in `environment`.
environment=(PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin)
publish() {
  local config layer digests='' descriptions='' process variables
  for layer in "${layers[@]}"; do
    digests+=${digests:+,}\"$layer\"
    descriptions+=${descriptions:+,}$(describe layer.v1.tar "$layer")
  done
  printf -v variables '"%s",' "${environment[@]}"
  printf -v process '{"Env":[%s],"Entrypoint":[%s],"Cmd":[%s]}' "${variables%,}" "${3:+\"$3\"}" "${4:+\"$4\"}"
  printf '{"architecture":"amd64","os":"linux","config":%s,"rootfs":{"type":"layers","diff_ids":[%s]}}' \
    "$process" "$digests" >blob
  config=$(store blob)
  printf '{"schemaVersion":2,"mediaType":"%s","config":%s,"layers":[%s]}' "$oci.manifest.v1+json" \
    "$(describe config.v1+json "$config")" "$descriptions" >blob
  mkdir -p "tags/$1"
  store blob >"tags/$1/$2"
}

# borrow FILE... copies files of the system in $borrow_from into the tree, with the libraries that they need.
borrow_from=../base
borrow() {
  local file libraries
  libraries=$(chroot "$borrow_from" ldd "$@" 2>/dev/null | grep -oE '/[^ :]+' || true)
  for file in $(printf '%s\n' "$@" "$libraries" | sort -u); do
    mkdir -p "tree${file%/*}"
    chroot "$borrow_from" cat "$file" >"tree$file"
    chmod 755 "tree$file"
  done
}

# conda-forge's programs name the dynamic loader, though they need no library.
add_loader() { borrow /lib64/ld-linux-x86-64.so.2; }

add_shell() {
  local applet
  install -D ../base/usr/bin/busybox tree/bin/busybox
  for applet in $(tree/bin/busybox --list | grep -vx busybox); do ln -s busybox "tree/bin/$applet"; done
}

add_iptables() {
  local extensions=(../base/usr/lib/x86_64-linux-gnu/xtables/*.so) name
  borrow /usr/sbin/xtables-nft-multi /etc/protocols "${extensions[@]#../base}"
  for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "tree/usr/sbin/$name"; done
}
