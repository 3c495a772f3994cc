#!/usr/bin/env bash
# Starts a one-node cluster in the current folder, and runs its arguments. run.sh gives it namespaces of its own.
set -euo pipefail
[[ $$ == 1 ]] || { echo "$0: this would change the machine; use run.sh" >&2; exit 1; }
here=$PWD
export HOME=$here/home TMPDIR=$here/home KUBECONFIG=$here/admin.conf
mkdir log home cni

start() { "$@" >"log/$1" 2>&1 & }

await() {
  local deadline=$((SECONDS + 180))
  until "$@" >log/await 2>&1; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; exit 1; }
    sleep 0.5
  done
}

# The kubelet and containerd write to fixed paths, and must leave the machine's cgroups alone.
for path in /run /var/lib /var/log; do
  mkdir -p "private$path"
  mount --bind "private$path" "$path"
done
findmnt --raw --noheadings --output TARGET --submounts /sys/fs/cgroup | xargs -n 1 mount -o remount,bind,ro

# With no kube-proxy, the API server has its own Service's address, and calls webhooks by their endpoints.
gateway=10.88.0.1 api=10.96.0.1
hostname node
ip link set lo up
ip link add pods address 02:00:00:00:00:01 up type bridge
ip address add "$gateway/24" dev pods
ip address add "$api/32" dev pods
cat >cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "ipam": {
  "type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "$api/32", "gw": "$gateway"}]}}]}
END

openssl req -x509 -newkey rsa:2048 -noenc -days 1 -subj /CN=api -addext "subjectAltName=IP:$api" -keyout api.key -out api.crt 2>log/openssl

# account FILE USER GROUP
account() {
  echo "$1,$2,$1,$3" >>tokens.csv
  local config=(kubectl config --kubeconfig "$1.conf")
  "${config[@]}" set-cluster node --server "https://$api" --certificate-authority "$here/api.crt"
  "${config[@]}" set-credentials "$1" --token "$1"
  "${config[@]}" set-context node --cluster node --user "$1"
  "${config[@]}" use-context node
} >/dev/null
account admin admin system:masters
account controllers system:kube-controller-manager none
account scheduler system:kube-scheduler none
account kubelet system:node:node system:nodes

cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "example.com/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$here/bin"
conf_dir = "$here/cni"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 0%}
failSwapOn: false
featureGates: {KubeletInUserNamespace: true}
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: $here/plugins
END

start etcd
start containerd --config containerd.toml
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --secure-port 443 --advertise-address "$gateway" --service-cluster-ip-range 10.96.0.0/16 \
  --enable-aggregator-routing --kubelet-preferred-address-types InternalIP --authorization-mode Node,RBAC --token-auth-file tokens.csv \
  --tls-cert-file api.crt --tls-private-key-file api.key \
  --service-account-issuer "https://$api" --service-account-key-file api.key --service-account-signing-key-file api.key
await ctr version
for image in images/*; do ctr --namespace k8s.io images import "$image" >/dev/null; done
await kubectl get --raw /readyz
start kube-controller-manager --kubeconfig controllers.conf --secure-port 0 --leader-elect=false --use-service-account-credentials \
  --root-ca-file api.crt --service-account-private-key-file api.key --flex-volume-plugin-dir plugins
start kube-scheduler --kubeconfig scheduler.conf --secure-port 0 --leader-elect=false
start kubelet --kubeconfig kubelet.conf --config kubelet.yaml --node-ip "$gateway"
await kubectl wait --for condition=Ready node/node
await kubectl get serviceaccount default

cd repo
"$@" || { kubectl get pods,events --all-namespaces | tail -n 30; exit 1; }
