#!/usr/bin/env bash
# Fails if a Go name that a release's docs or examples show has gone or changed.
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

# shown_in RELEASE keeps the changes of packages, and of the names that the release shows.
shown_in() {
  git grep -hoE '\b[A-Z]\w*' "$1" -- docs/library.md '*example_test.go' e2e/testdata/outsider | sort -u >"$work/shown" || true
  awk -v list="$work/shown" '
    BEGIN { while ((getline word <list) > 0) shown[word] }
    { name = $2; sub(/[:,]$/, "", name); sub(/.*\./, "", name) }
    name == "package" || name in shown'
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
  broken=$("$apidiff" -m -incompatible "$released" "$work/current" 2> >(grep -v '^Ignoring internal package' >&2) |
    without_moves | shown_in "$release")
  if [[ -n "$broken" ]]; then
    printf 'Programs written against %s would break:\n%s\n' "$release" "$broken" >&2
    exit 1
  fi
done
