#!/usr/bin/env bash
# Runs the tests in e2e/node on a one-node cluster with a real kubelet. Arguments go to the test binary.
# The node lives in namespaces of its own, as an unprivileged user. Root is needed only to map its user IDs.
set -euo pipefail
cd "$(dirname "$0")/../.."
[[ $(id -u) == 0 ]] || { echo "$0: run it as root" >&2; exit 1; }
export CGO_ENABLED=0
release=1a35898
first_id=100000
arch=$(go env GOARCH)

work=$(mktemp -d)
node=
finish() {
  [[ -z "$node" ]] || kill -KILL "$node" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap finish EXIT

# The node's user may have no way into the checkout, so it gets copies.
mkdir -p "$work"/{bin,images,repo,released}
cluster=$(dirname "$(hack/tools.sh kube-controller-manager)")
runtime=$(hack/tools.sh container-runtime)
buildah=$(hack/tools.sh buildah)
cp -L "$cluster"/{etcd,kubectl,kubelet,kube-{apiserver,controller-manager,scheduler}} "$(hack/tools.sh helm)" \
  "$runtime"/usr/{bin/{containerd,containerd-shim-runc-v2,ctr},sbin/runc,lib/cni/{bridge,host-local,loopback}} hack/node/cluster.sh "$work/bin"
cp -L "$(hack/tools.sh prometheus)" "$work/bin"
cp -R README.md docs manifests "$work/repo"
git archive "$release" | tar -x -C "$work/released"
go test -c -tags node -o "$work/bin/node.test" ./e2e/node

# image NAME SOURCE PACKAGE puts a program through SOURCE's Dockerfile.
image() {
  local context="$work/context" builder=("$buildah" --root "$work/storage" --runroot "$work/storage-run" --storage-driver vfs)
  mkdir -p "$context"
  go build -C "$2" -ldflags '-s -w' -o "$context/bin/linux-$arch/fieldwatch" "$3"
  echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$work/trust.json"
  # buildah looks for its network helper even when it runs nothing.
  printf '[engine]\nhelper_binaries_dir = ["%s", "%s", "/usr/lib/podman"]\n' "${buildah%/*}" "${buildah%/*}/../lib/podman" >"$work/containers.conf"
  CONTAINERS_CONF=$work/containers.conf unshare --mount "${builder[@]}" build --quiet --isolation chroot --signature-policy "$work/trust.json" --build-arg "TARGETARCH=$arch" \
    --file "$2/Dockerfile" --tag "docker-archive:$work/images/${1//[\/:]/-}.tar:$1" "$context" >/dev/null
}
image example.com/pause:1 . ./hack/node/pause
image example.com/fieldwatch:released "$work/released" ./cmd/fieldwatch
image example.com/fieldwatch:dev . ./cmd/fieldwatch
cp "$work/context/bin/linux-$arch/fieldwatch" "$work/bin"

mkfifo "$work/unshared" "$work/mapped"
chown -R "$first_id:$first_id" "$work"
records=$PWD/.tools/node-records.log
rm -f "$records"
cd "$work"
# cluster.sh is process 1 of the node, so all else there ends with it.
env -i PATH="$work/bin:/usr/sbin:/usr/bin:/sbin:/bin" setpriv --reuid "$first_id" --regid "$first_id" --clear-groups unshare --user \
  sh -c 'echo >unshared; read -r _ <mapped; exec unshare --mount --net --pid --ipc --uts --mount-proc --kill-child cluster.sh node.test "$@"' node "$@" &
node=$!
read -r _ <unshared
for map in uid_map gid_map; do echo "0 $first_id 65536" >"/proc/$node/$map"; done
echo >mapped
status=0
wait "$node" || status=$?
node=
[[ ! -e records.log ]] || cp records.log "$records"
[[ $status == 0 ]] || tail -n 3 log/{containerd,kube*} | cut -c -200
exit "$status"
