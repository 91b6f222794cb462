# Checked against the output of Cilium's chart v1.19.6, and not that of v1.20. The operator installs the CRDs.
{{template "account" "cilium"}}
rules:
- {apiGroups: [""], resources: [endpoints, namespaces, nodes, pods, services], verbs: [get, list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
- {apiGroups: [cilium.io], resources: ["*"], verbs: [get, list, watch]}
- {apiGroups: [cilium.io], resources: [ciliumidentities, ciliumnodes, ciliumnodes/status], verbs: [create, update]}
- {apiGroups: [cilium.io], resources: [ciliumendpoints, ciliumendpoints/status], verbs: [create, patch, delete]}
{{template "role" "cilium"}}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
{{template "account" "cilium-operator"}}
rules:
- {apiGroups: [""], resources: [endpoints, namespaces, nodes, pods, services], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes, nodes/status], verbs: [patch]}
- {apiGroups: [""], resources: [services/status], verbs: [update, patch]}
- {apiGroups: [""], resources: [pods], verbs: [delete]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, update]}
- {apiGroups: [cilium.io], resources: ["*"], verbs: ["*"]}
{{template "role" "cilium-operator"}}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [cilium-config], verbs: [patch]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cilium-config, namespace: kube-system, labels: { {{- labels -}} }}
data:
  routing-mode: tunnel
  tunnel-protocol: vxlan
  ipam: kubernetes
  k8s-require-ipv4-pod-cidr: "true"
  enable-ipv4: "true"
  enable-ipv6: "false"
  identity-allocation-mode: crd
  kube-proxy-replacement: "false"
  # Host ports need the portmap plugin as long as kube-proxy stays.
  cni-chaining-mode: portmap
  write-cni-conf-when-ready: /host/etc/cni/net.d/05-cilium.conflist
  # Pods' traffic must cross netfilter, where the node keeps it from the metadata service.
  enable-host-legacy-routing: "true"
  enable-bpf-masquerade: "false"
  enable-ipv4-masquerade: "true"
  # Azure gives Services their addresses.
  enable-lb-ipam: "false"
  enable-hubble: "false"
  external-envoy-proxy: "false"
  mesh-auth-enabled: "false"
  monitor-aggregation: medium
  bpf-root: /sys/fs/bpf
  cgroup-root: /sys/fs/cgroup
  agent-health-port: "9879"
  operator-api-serve-addr: 127.0.0.1:9234
{{template "onNodes" "cilium"}}
      terminationGracePeriodSeconds: 1
      initContainers:
      # systemd applies the distribution's rp_filter to each new interface, which then drops pods' packets.
      # The kernel takes the higher of an interface's value and that of "all".
      - name: turn-off-rp-filter
        image: {{image "quay.io/cilium/cilium" .Version}}
        command:
        - sh
        - -ec
        - |
          printf -- '-net.ipv4.conf.%s.rp_filter = 0\n' all 'lxc*' 'cilium_*' >/host/etc/sysctl.d/99-zz-azkube-cilium.conf
          echo 0 >/proc/sys/net/ipv4/conf/all/rp_filter
        securityContext: {privileged: true}
        volumeMounts: [{name: sysctls, mountPath: /host/etc/sysctl.d}]
      - name: install-plugin
        image: {{image "quay.io/cilium/cilium" .Version}}
        command: [/install-plugin.sh]
        volumeMounts: [{name: cni-plugins, mountPath: /host/opt/cni/bin}]
      containers:
      - name: cilium-agent
        image: {{image "quay.io/cilium/cilium" .Version}}
        command: [cilium-agent]
        args: [--config-dir=/etc/cilium-config]
        env:
        - {{template "nodeName" "K8S_NODE_NAME"}}
        - {name: CILIUM_K8S_NAMESPACE, value: kube-system}
        ports: [{name: health, containerPort: 9879}]
        startupProbe:
          httpGet: {host: 127.0.0.1, port: health, path: /healthz, httpHeaders: [{name: brief, value: "true"}]}
          periodSeconds: 2
          failureThreshold: 300
        readinessProbe:
          httpGet: {host: 127.0.0.1, port: health, path: /healthz, httpHeaders: [{name: brief, value: "true"}]}
          periodSeconds: 30
          timeoutSeconds: 5
        # An API outage must not restart every agent.
        livenessProbe:
          httpGet:
            host: 127.0.0.1
            port: health
            path: /healthz
            httpHeaders: [{name: brief, value: "true"}, {name: require-k8s-connectivity, value: "false"}]
          periodSeconds: 30
          timeoutSeconds: 5
          failureThreshold: 10
        resources: {requests: {cpu: 100m, memory: 200Mi}}
        securityContext: {privileged: true}
        volumeMounts:
        - {name: config, mountPath: /etc/cilium-config, readOnly: true}
        - {name: state, mountPath: /var/run/cilium}
        - {name: namespaces, mountPath: /var/run/cilium/netns, mountPropagation: HostToContainer}
        - {name: bpf, mountPath: /sys/fs/bpf, mountPropagation: Bidirectional}
        - {name: cgroups, mountPath: /sys/fs/cgroup}
        - {name: cni-config, mountPath: /host/etc/cni/net.d}
        - {name: modules, mountPath: /lib/modules, readOnly: true}
        - {name: iptables-lock, mountPath: /run/xtables.lock}
      volumes:
      - {name: config, configMap: {name: cilium-config}}
      - {name: state, hostPath: {path: /var/run/cilium, type: DirectoryOrCreate}}
      - {name: namespaces, hostPath: {path: /var/run/netns, type: DirectoryOrCreate}}
      - {name: bpf, hostPath: {path: /sys/fs/bpf, type: DirectoryOrCreate}}
      - {name: cgroups, hostPath: {path: /sys/fs/cgroup, type: Directory}}
      - {name: cni-plugins, hostPath: {path: /opt/cni/bin, type: DirectoryOrCreate}}
      - {name: cni-config, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
      - {name: sysctls, hostPath: {path: /etc/sysctl.d, type: DirectoryOrCreate}}
      - {name: modules, hostPath: {path: /lib/modules}}
      - {name: iptables-lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
{{template "onMasters" "cilium-operator"}}
      containers:
      - name: cilium-operator
        image: {{image "quay.io/cilium/operator-generic" .Version}}
        command: [cilium-operator-generic]
        args: [--config-dir=/etc/cilium-config]
        env:
        - {{template "nodeName" "K8S_NODE_NAME"}}
        - {name: CILIUM_K8S_NAMESPACE, value: kube-system}
        ports: [{name: health, containerPort: 9234}]
        livenessProbe: {httpGet: {host: 127.0.0.1, port: health, path: /healthz}, initialDelaySeconds: 60, timeoutSeconds: 3}
        resources: {requests: {cpu: 20m, memory: 64Mi}}
        {{template "unprivileged"}}
        volumeMounts: [{name: config, mountPath: /etc/cilium-config, readOnly: true}]
      volumes: [{name: config, configMap: {name: cilium-config}}]
