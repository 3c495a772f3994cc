#!/usr/bin/env bash
# Prints where a tool is, and first installs it under .tools if need be.
# "cluster" is the folder with etcd, kube-apiserver and kubectl.
set -euo pipefail

kubernetes=1.34
tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"

have() { command -v "$1" >/dev/null; }

fail() {
  echo "hack/tools.sh: $*" >&2
  exit 1
}

# from_conda NAME PACKAGE... prints the environment's folder.
from_conda() {
  local prefix="$tools/$1"
  shift
  if [[ "$(cat "$prefix.installed" 2>/dev/null)" != "$*" ]]; then
    echo "Installing $* from conda-forge" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
    echo "$*" >"$prefix.installed"
  fi
  echo "$prefix"
}

# from_go NAME PACKAGE VERSION prints the program's path.
from_go() {
  local folder="$tools/$1-$3"
  if [[ ! -x "$folder/$1" ]]; then
    echo "Building $1 $3" >&2
    GOBIN="$folder" go install "$2@$3" >&2 || return
  fi
  echo "$folder/$1"
}

# conda_or_go NAME CONDA-PACKAGE GO-PACKAGE GO-VERSION prints the program's path.
conda_or_go() {
  if have micromamba; then
    prefix=$(from_conda "$1" "$2")
    echo "$prefix/bin/$1"
  else
    from_go "$1" "$3" "$4"
  fi
}

conda_cluster() {
  prefix=$(from_conda cluster "kubernetes-server=$kubernetes.3" "kubernetes-client=$kubernetes.3" etcd)
  echo "$prefix/bin$1"
}

# from_debian PROGRAM PACKAGE prints the program's path. Only root gets the package installed.
from_debian() {
  if ! have "$1"; then
    { [[ $(id -u) == 0 ]] && have apt-get; } || fail "$1 is not on PATH; Debian has it in the package $2"
    apt-get update -qq >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2" >&2
  fi
  command -v "$1"
}

# unpack_debian NAME PACKAGE... prints a folder with the packages' files. To install them would start their servers.
unpack_debian() {
  local folder="$tools/$1"
  shift
  if [[ ! -e "$folder.installed" ]]; then
    have apt-get || fail "$* must come from Debian, and this is not one"
    [[ $(id -u) != 0 ]] || apt-get update -qq >&2
    mkdir -p "$folder"
    (cd "$folder" && apt-get download -qq "$@" && for package in *.deb; do dpkg-deb --extract "$package" .; done) >&2 || return
    touch "$folder.installed"
  fi
  echo "$folder"
}

mkdir -p "$tools"
case "${1:-}" in
cluster)
  if [[ -n "${KUBEBUILDER_ASSETS:-}" ]]; then
    echo "$KUBEBUILDER_ASSETS"
  elif have micromamba; then
    conda_cluster ""
  else
    setup=$(from_go setup-envtest sigs.k8s.io/controller-runtime/tools/setup-envtest v0.25.3)
    "$setup" use "$kubernetes.x" --bin-dir "$tools/envtest" --print path
  fi
  ;;
kube-controller-manager)
  if [[ -x "${KUBEBUILDER_ASSETS:-}/$1" ]]; then
    echo "$KUBEBUILDER_ASSETS/$1"
  else
    have micromamba || fail "$1 needs micromamba on PATH, or a copy in KUBEBUILDER_ASSETS"
    conda_cluster "/$1"
  fi
  ;;
opensearch)
  have micromamba || fail "$1 needs micromamba on PATH"
  from_conda opensearch opensearch=3.5
  ;;
helm)
  if [[ -n "${HELM_BINARY:-}" ]]; then echo "$HELM_BINARY"; else conda_or_go helm kubernetes-helm=4.2 helm.sh/helm/v4/cmd/helm v4.2.4; fi
  ;;
helmfile) conda_or_go helmfile helmfile=1.5 github.com/helmfile/helmfile v1.5.2 ;;
helm-newest) from_go helm helm.sh/helm/v4/cmd/helm v4.3.2 ;;
helm3)
  if have micromamba; then
    prefix=$(from_conda helm3 kubernetes-helm=3.19)
    echo "$prefix/bin/helm"
  else
    from_go helm helm.sh/helm/v3/cmd/helm v3.19.0
  fi
  ;;
golangci-lint) conda_or_go golangci-lint golangci-lint=2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint v2.12.2 ;;
goreleaser) conda_or_go goreleaser goreleaser=2.11.2 github.com/goreleaser/goreleaser/v2 v2.11.2 ;;
actionlint) conda_or_go actionlint actionlint=1.7.12 github.com/rhysd/actionlint/cmd/actionlint v1.7.12 ;;
controller-gen) from_go controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen v0.23.0 ;;
apidiff) from_go apidiff golang.org/x/exp/cmd/apidiff v0.0.0-20261211212107-2c960c75c82f ;;
jq) from_debian jq jq ;;
chromium) from_debian chromium chromium ;;
promtool | prometheus)
  type -P "$1" && exit
  folder=$(unpack_debian prometheus prometheus)
  echo "$folder/usr/bin/$1"
  ;;
container-runtime) unpack_debian container-runtime containerd runc containernetworking-plugins ;;
buildah)
  type -P buildah && exit
  prefix=$(from_conda buildah buildah=1.43 netavark)
  echo "$prefix/bin/buildah"
  ;;
*) fail "unknown tool '${1:-}'" ;;
esac
