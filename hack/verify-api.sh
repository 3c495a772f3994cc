#!/usr/bin/env bash
# Fails if an exported Go name of any release has gone or changed.
set -euo pipefail
cd "$(dirname "$0")/.."
releases=(6741f26 216616a 1a35898 a2bfe3e)
apidiff=$(hack/tools.sh apidiff)
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# No outside program can name an internal package, so a type that only moved there is no break.
without_moves() {
  sed -E "s#$module/internal/[a-z/]+\.##g" | sed -E '/: changed from (.*) to \1$/d'
}

"$apidiff" -m -w "$work/current" "$module"
for release in "${releases[@]}"; do
  released=$PWD/.tools/api-$release
  if [[ ! -s "$released" ]]; then
    mkdir "$work/$release"
    git archive "$release" | tar -x -C "$work/$release"
    (cd "$work/$release" && "$apidiff" -m -w "$released" "$module")
  fi

  # apidiff exits with 0 whatever it finds.
  broken=$("$apidiff" -m -incompatible "$released" "$work/current" 2> >(grep -v '^Ignoring internal package' >&2) | without_moves)
  if [[ -n "$broken" ]]; then
    printf 'Programs written against %s would break:\n%s\n' "$release" "$broken" >&2
    exit 1
  fi
done
