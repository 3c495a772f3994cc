#!/usr/bin/env bash
# Fails if an exported Go name of the last release has gone or changed.
set -euo pipefail
cd "$(dirname "$0")/.."
release=6741f26
apidiff=$(hack/tools.sh apidiff)
module=$(go list -m)

released=$PWD/.tools/api-$release
if [[ ! -s "$released" ]]; then
  source=$(mktemp -d)
  trap 'rm -rf "$source"' EXIT
  git archive "$release" | tar -x -C "$source"
  (cd "$source" && "$apidiff" -m -w "$released" "$module")
fi

# apidiff exits with 0 whatever it finds.
broken=$("$apidiff" -m -incompatible "$released" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
if [[ -n "$broken" ]]; then
  printf 'Programs written against %s would break:\n%s\n' "$release" "$broken" >&2
  exit 1
fi
