# This puts back the copies in this folder, with their managedFields. Arguments, such as --context, go to kubectl.
# It leaves an object alone if anything but its status has changed since the patch.

# put_back sends the copy in place of the object's present version, so it fails if another write comes between.
put_back() {
  kubectl "$@" get -f "$file.object.json" -o "jsonpath=version:{.metadata.resourceVersion}{\"\\n\"}${state#jsonpath=}" >"$file.answer" || return
  version=$(sed -n '1s/^version://p' "$file.answer")
  if [ "$(without_status "$file.answer" | sed 1d)" != "$(cat "$file.state")" ]; then
    changed=true
    return 1
  fi
  copy=$(kubectl "$@" patch --local -f "$file.yaml" --type=merge -p "{\"metadata\":{\"resourceVersion\":\"$version\"}}" -o json --show-managed-fields) &&
    say "[{\"op\":\"replace\",\"path\":\"\",\"value\":$copy}]" >"$file.undo.json" &&
    kubectl "$@" patch -f "$file.object.json" --type=json --field-manager=fieldwatch-plan "--patch-file=$file.undo.json" -o "$state" >"$file.answer" &&
    without_status "$file.answer" >"$file.state"
}

keep_trying() {
  for _ in 1 2 3 4 5 6 7 8; do
    put_back "$@" 2>"$file.error" && return
    [ "$changed" = false ] || break
  done
  return 1
}

for recorded in "$(dirname "$0")"/*.state; do
  [ -e "$recorded" ] || continue
  file=${recorded%.state} changed=false
  read -r secret name <"$file.name"
  # The first write brings back the values, and so holds them. The second brings back their holders.
  if keep_trying "$@" && keep_trying "$@"; then
    rm "$recorded"
    say "Put back $name."
  elif [ "$changed" = true ]; then
    fail "Did not put back $name, because it has changed since the patch. Its copy is $file.yaml."
  else
    fail "Did not put back $name."
    show_error "$file.error"
  fi
done
exit "$failed"
