# shellcheck shell=bash
# Makes packages and their indexes. Nothing is compressed, which spares the hosts' processors.
set -euo pipefail

# index FOLDER
index() (
  cd "$1"
  for package in amd64/*.deb; do
    dpkg-deb --field "$package"
    printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$package" "$(stat -c %s "$package")" "$(sha256sum <"$package" | cut -c-64)"
  done >Packages
  printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" "$(stat -c %s Packages)" >Release
)
