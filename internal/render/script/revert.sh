number=0 patched=0 saved=''

# A patch also fails on any object but the very one that it was planned for.
require_cluster() {
  wanted=$1
  shift
  found=$(kubectl "$@" get namespace kube-system -o 'jsonpath={.metadata.uid}') || exit 2
  if [ "$found" != "$wanted" ]; then
    say "This is not the cluster that the plan was made on. Nothing was changed." >&2
    exit 2
  fi
}

# choose NAME REFERENCE MAY-HOLD-A-SECRET picks the object for the commands that follow.
choose() {
  if [ -z "$saved" ]; then
    saved=$(mktemp -d ./fieldwatch-saved.XXXXXX) && write_undo >"$saved/undo.sh" || exit 2
    say "Saving each object in $saved, Secrets too."
  fi
  number=$((number + 1))
  name=$1 secret=$3 file=$saved/$number
  say "$2" >"$file.object.json" && say "$secret $name" >"$file.name" || exit 2
}

# A status write reorders managedFields, so each @N@ in the patch is the index that entry N has now.
locate_entries() {
  kubectl "$@" get -f "$file.object.json" \
    -o 'jsonpath={range .metadata.managedFields[*]}{.operation} {.apiVersion} {.subresource}:{.manager}{"\n"}{end}' >"$file.entries" || return
  if [ "$(grep -c '^Apply [^ ]* :' "$file.entries")" != "$appliers" ]; then
    say "Who applies it has changed." >&2
    return 1
  fi
  say "$entries" | while IFS= read -r entry; do
    [ -n "$entry" ] || continue
    line=$(grep -n -x -F -e "${entry#* }" "$file.entries") || { say "An entry of its managedFields has gone." >&2 && exit 1; }
    say "s|\"path\":\"/metadata/managedFields/@${entry%% *}@|\"path\":\"/metadata/managedFields/$((${line%%:*} - 1))|"
  done >"$file.sed"
}

# send_patch tries again, because a status write can come between the look-up and the patch.
send_patch() {
  for _ in 1 2 3; do
    {
      locate_entries "$@" &&
        say "$patch" | sed -f "$file.sed" >"$file.patch.json" &&
        kubectl "$@" patch -f "$file.object.json" --type=json --field-manager=fieldwatch-plan "--patch-file=$file.patch.json" -o "$state" >"$file.answer"
    } 2>"$file.error" && without_status "$file.answer" >"$file.state" && return
  done
  return 1
}

revert() {
  if kubectl "$@" get -f "$file.object.json" -o yaml --show-managed-fields >"$file.yaml" 2>"$file.error" && send_patch "$@"; then
    patched=$((patched + 1))
    say "Patched $name."
  else
    fail "Did not patch $name. If it has changed since the plan, plan again."
    show_error "$file.error"
  fi
}

follow_up() {
  if [ -e "$file.state" ] && ! send_patch "$@"; then
    fail "$name has the owner's values, but fieldwatch-plan still holds them. Plan again to hand them over."
    show_error "$file.error"
  fi
}

finish() {
  if [ "$patched" -gt 0 ] && [ "$1" -gt 0 ]; then
    say "To undo this, before the owner applies, run with the same arguments: sh $saved/undo.sh"
  elif [ "$patched" -gt 0 ]; then
    say "To undo this, before the owner applies, run: sh $saved/undo.sh"
  fi
  exit "$failed"
}
