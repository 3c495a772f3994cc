set -u
umask 077
failed=0

say() {
  printf '%s\n' "$1"
}

fail() {
  say "$1" >&2
  failed=1
}

# The state of an object, less its status: any other write changes an entry of managedFields.
state='jsonpath={.metadata.uid}{"\n"}{range .metadata.managedFields[*]}{.subresource}:{.manager} {.operation} {.time} {.fieldsV1}{"\n"}{end}'

without_status() {
  grep -v '^status:' "$1"
}

# What kubectl last said can quote a Secret's value, or have control characters in a name.
show_error() {
  if [ "$secret" = true ]; then
    say "The message is in $1. It is not shown, because it may quote a secret." >&2
  else
    LC_ALL=C tr -c '\n[:print:]' '?' <"$1" >&2
  fi
}
