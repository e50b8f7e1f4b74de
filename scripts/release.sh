#!/usr/bin/env bash
# Builds the release archives and their checksums.
#
#   scripts/release.sh VERSION [SYSTEM/ARCH...]
#
# They go to dist/, or to $DIST. It needs Go, tar, shasum and, for Windows, zip.
set -euo pipefail

if [[ ! ${1:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "usage: $0 VERSION [SYSTEM/ARCH...], where VERSION is like v1.2.3" >&2
  exit 2
fi
version=$1
shift
[[ $# -gt 0 ]] || set -- {linux,darwin,windows}/{amd64,arm64}

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$root"

GOFLAGS="-trimpath $(go env GOFLAGS)"
export GOFLAGS

archives=()
for target; do
  export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
  name=galley-$version-$GOOS-$GOARCH
  mkdir "$stage/$name"
  go build -ldflags "-s -w -X $(go list -m)/cli.version=$version" -o "$stage/$name/" ./cmd/galley
  cp -R LICENSE README.md CHANGELOG.md docs "$stage/$name/"

  # The licences of the modules in the binary travel with it.
  {
    echo "Go $(go env GOROOT)"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/galley | sort -u
  } | while read -r module folder; do
    find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
      printf '\n== %s\n\n' "$module"
      cat "$file"
    done
  done >"$stage/$name/THIRD-PARTY.txt"

  if [[ $GOOS == windows ]]; then
    archive=$name.zip
    (cd "$stage" && zip -qrX "$archive" "$name")
  else
    archive=$name.tar.gz
    tar -C "$stage" -czf "$stage/$archive" "$name"
  fi
  mv "$stage/$archive" "$dist/"
  archives+=("$archive")
  echo "$dist/$archive"
done

cd "$dist"
shasum -a 256 "${archives[@]}" >"galley-$version-checksums.txt"
