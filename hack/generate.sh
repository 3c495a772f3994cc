#!/usr/bin/env bash
# Writes the deep copies, the CRDs, the chart's schema for policies and the plain install file: into the checkout, or into a copy to compare with.
set -euo pipefail
cd "$(dirname "$0")/.."
root=${1:-.}
manifests=$root/manifests
controller_gen=$(hack/tools.sh controller-gen)
helm=$(hack/tools.sh helm)

"$controller_gen" object crd paths=./policies "output:object:dir=$root/policies" "output:crd:dir=$manifests/chart/crds"
go run ./hack/chartschema "$manifests/chart"

# The chart takes only a valid key. Neither the API server nor `serve` takes the word that then replaces it.
rendered_key=keytobereplacedbelow
placeholder=REPLACE-WITH-A-KEY
{
  cat <<EOF
# Generated from the chart's default values by \`make generate\`. It needs cert-manager.
# It does not run until you give it a secret key, as docs/install.md shows.
apiVersion: v1
kind: Namespace
metadata:
  name: fieldwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
EOF
  "$helm" template fieldwatch "$manifests/chart" --namespace fieldwatch --include-crds --kube-version 1.34.0 --set "webhook.pathKey=$rendered_key" |
    sed "s/$rendered_key/$placeholder/; /^data:\$/{N; s/^data:\n  key: .*/stringData:\\
  key: $placeholder/;}"
} | grep -v '^\s*$' >"$manifests/install.yaml"
