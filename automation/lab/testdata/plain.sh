#!/bin/bash
# The same cluster by plain apt and kubeadm, as the benchmark's yardstick. Only azure.json and the add-ons'
# manifests, in /etc/azkube, are azkube's.
#   plain.sh install VERSION
#   plain.sh init VERSION ENDPOINT
#   plain.sh join ENDPOINT CA_HASH [master]
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive HOME=/root
token=abcdef.0123456789abcdef
certificate_key=$(printf '%064d' 1)
address=$(hostname -I | cut -d' ' -f1)
registration="nodeRegistration: {kubeletExtraArgs: [{name: cloud-provider, value: external}, {name: node-ip, value: $address}]}"

install_packages() {
	local repository=https://mirror.lab.test/kubernetes/core:/stable:/v${1%.*}/deb
	curl --fail --silent --output /etc/apt/keyrings/kubernetes.asc "$repository/Release.key"
	echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $repository/ /" >/etc/apt/sources.list.d/kubernetes.list
	apt-get update
	apt-get install --yes --no-install-recommends containerd conntrack kubeadm kubelet kubectl
	apt-mark hold kubeadm kubelet kubectl
	sysctl net.ipv4.ip_forward=1
	cat >/etc/containerd/bridge.conflist <<-'JSON'
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "mtu": 1450,
		  "isDefaultGateway": true, "ipam": {"type": "host-local", "ranges": [[{"subnet": "{{.PodCIDR}}"}]]}}]}
	JSON
	cat >/etc/containerd/config.toml <<-TOML
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		  sandbox_image = "$(kubeadm config images list --kubernetes-version "v$1" | grep /pause:)"
		[plugins."io.containerd.grpc.v1.cri".cni]
		  conf_template = "/etc/containerd/bridge.conflist"
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		  runtime_type = "io.containerd.runc.v2"
		  options = {SystemdCgroup = true}
	TOML
	systemctl restart containerd
	systemctl enable kubelet
	cp /etc/azkube/azure.json /etc/kubernetes/
}

initialise() {
	cat >/root/kubeadm.yaml <<-YAML
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: InitConfiguration
		bootstrapTokens: [{token: $token}]
		certificateKey: "$certificate_key"
		$registration
		---
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: ClusterConfiguration
		kubernetesVersion: v$1
		controlPlaneEndpoint: "$2"
		networking: {podSubnet: 10.128.0.0/12, serviceSubnet: 10.96.0.0/16}
	YAML
	kubeadm init --config /root/kubeadm.yaml --upload-certs
	kubectl --kubeconfig /etc/kubernetes/admin.conf apply --server-side --filename /etc/azkube/addons.yaml
}

join() {
	cat >/root/kubeadm.yaml <<-YAML
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: JoinConfiguration
		discovery: {bootstrapToken: {apiServerEndpoint: "$1", token: $token, caCertHashes: ["$2"]}}
		${3:+controlPlane: {certificateKey: \"$certificate_key\"\}}
		$registration
	YAML
	kubeadm join --config /root/kubeadm.yaml
}

case $1 in
install) install_packages "${@:2}" ;;
init) initialise "${@:2}" ;;
join) join "${@:2}" ;;
esac
