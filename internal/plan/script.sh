#!/bin/sh
# Made by fieldwatch plan. Read it before you run it. Arguments, such as --context, go to kubectl.
set -u
umask 077
failed=0 number=0

# A patch also fails on any object but the very one that it was planned for.
require_cluster() {
  wanted=$1
  shift
  found=$(kubectl "$@" get namespace kube-system -o 'jsonpath={.metadata.uid}') || exit 2
  if [ "$found" != "$wanted" ]; then
    echo "This is not the cluster that the plan was made on. Nothing was changed." >&2
    exit 2
  fi
}

make_folder() {
  saved=$(mktemp -d ./fieldwatch-saved.XXXXXX) || exit 2
  echo "Saving each object in $saved, Secrets too."
}

revert() {
  namespace=$1 object=$2 patch=$3
  shift 3
  number=$((number + 1))
  if ! {
    printf '%s\n' "$patch" >"$saved/$number.patch.json" &&
      kubectl "$@" get "--namespace=$namespace" "$object" -o yaml --show-managed-fields >"$saved/$number.yaml" &&
      kubectl "$@" patch "--namespace=$namespace" "$object" --type=json --field-manager=fieldwatch-plan "--patch-file=$saved/$number.patch.json"
  }; then
    printf 'Did not patch %s. If it has changed since the plan, plan again.\n' "$object" >&2
    failed=1
  fi
}
