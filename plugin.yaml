# The older of Helm's two formats, because both Helm 3.18 and Helm 4 read it.
name: fieldwatch
version: 0.1.0
usage: say whether an upgrade will fail, destroy data or undo someone's work
description: "`helm fieldwatch upgrade` takes the arguments of `helm upgrade`, and previews that upgrade. It changes nothing."
platformCommand:
- command: ${HELM_PLUGIN_DIR}/fieldwatch
  args: [helm]
# The rest is for a copy of the source. The archive has the program, and goes without it.
platformHooks:
  install: &build
  - command: go
    args: [build, -C, "${HELM_PLUGIN_DIR}", -ldflags=-s -w, -o, ., ./cmd/fieldwatch]
  update: *build
