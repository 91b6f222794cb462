# Checked against flannel-io/flannel v0.28.9. flanneld only routes and masquerades: containerd
# writes the node's bridge configuration from its pod range, so no CNI plugin is installed.
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: flannel, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:flannel", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:flannel"}
subjects: [{kind: ServiceAccount, name: flannel, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:flannel", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flannel, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}}
data:
  net-conf.json: '{"Network": "10.128.0.0/12", "Backend": {"Type": "vxlan"}}'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: flannel, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}}
spec:
  selector: {matchLabels: {k8s-app: flannel}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: flannel, app.kubernetes.io/managed-by: azkube, azkube.io/addon: flannel}
    spec:
      serviceAccountName: flannel
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: flanneld
        image: "ghcr.io/flannel-io/flannel:v0.28.9"
        command: [/opt/bin/flanneld]
        args: [--kube-subnet-mgr, --ip-masq, --healthz-ip=127.0.0.1, --healthz-port=29610]
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        ports: [{name: health, containerPort: 29610}]
        readinessProbe: {httpGet: {host: 127.0.0.1, port: health, path: /readyz}, periodSeconds: 5}
        resources: {requests: {cpu: 50m, memory: 50Mi}}
        securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}
        volumeMounts:
        - {name: config, mountPath: /etc/kube-flannel, readOnly: true}
        - {name: state, mountPath: /run/flannel}
        - {name: iptables-lock, mountPath: /run/xtables.lock}
      volumes:
      - {name: config, configMap: {name: flannel}}
      - {name: state, hostPath: {path: /run/flannel, type: DirectoryOrCreate}}
      - {name: iptables-lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
# Checked against kubernetes-sigs/cloud-provider-azure v1.33.12 and v1.36.5.
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cloud-controller-manager, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:cloud-controller-manager", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:cloud-controller-manager"}
subjects: [{kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:cloud-controller-manager", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch, delete]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
- {apiGroups: [""], resources: [services, services/status], verbs: [get, list, watch, update, patch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [get, list, watch]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "azkube:cloud-controller-manager", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "azkube:cloud-controller-manager"}
subjects: [{kind: ServiceAccount, name: cloud-controller-manager, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "azkube:cloud-controller-manager", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [get, list, watch]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cloud-controller-manager, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
spec:
  selector: {matchLabels: {k8s-app: cloud-controller-manager}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: cloud-controller-manager, app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}
    spec:
      serviceAccountName: cloud-controller-manager
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      # Root, to read the host's files whatever their mode.
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: cloud-controller-manager
        image: "mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager:v1.34.9"
        command: [cloud-controller-manager]
        args:
        - --cloud-provider=azure
        - --cloud-config=/etc/kubernetes/azure.json
        - --cluster-name=shop
        # The node manager initialises nodes, kube-controller-manager gives them pod ranges,
        # and the pod network is an overlay.
        - --controllers=*,-cloud-node
        - --allocate-node-cidrs=false
        - --configure-cloud-routes=false
        - --leader-elect=true
        - --bind-address=127.0.0.1
        - --secure-port=10268
        - --v=2
        ports: [{name: health, containerPort: 10268}]
        livenessProbe:
          httpGet: {scheme: HTTPS, host: 127.0.0.1, port: health, path: /healthz}
          initialDelaySeconds: 30
          timeoutSeconds: 5
          failureThreshold: 6
        resources: {requests: {cpu: 50m, memory: 128Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts:
        - {name: cloud-config, mountPath: /etc/kubernetes/azure.json, readOnly: true}
        - {name: trusted-certificates, mountPath: /etc/ssl/certs, readOnly: true}
      volumes:
      - {name: cloud-config, hostPath: {path: /etc/kubernetes/azure.json, type: File}}
      - {name: trusted-certificates, hostPath: {path: /etc/ssl/certs, type: Directory}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cloud-node-manager, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:cloud-node-manager", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:cloud-node-manager"}
subjects: [{kind: ServiceAccount, name: cloud-node-manager, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:cloud-node-manager", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cloud-node-manager, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}}
spec:
  selector: {matchLabels: {k8s-app: cloud-node-manager}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: cloud-node-manager, app.kubernetes.io/managed-by: azkube, azkube.io/addon: cloud-provider}
    spec:
      serviceAccountName: cloud-node-manager
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      - name: cloud-node-manager
        image: "mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-node-manager:v1.34.9"
        command: [cloud-node-manager]
        args: [--node-name=$(NODE_NAME), --use-instance-metadata=true, --wait-routes=false, --v=2]
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        resources: {requests: {cpu: 20m, memory: 50Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
# Checked against kubernetes-sigs/azuredisk-csi-driver v1.34.5, whose sidecar versions these are.
# Neither account may read Secrets, so the driver takes its configuration from the node's file.
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.csi.azure.com, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
spec: {attachRequired: true, podInfoOnMount: false, fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: managed-csi
  labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: disk.csi.azure.com
# Every VM size can attach this type.
parameters: {skuName: StandardSSD_LRS}
reclaimPolicy: Delete
allowVolumeExpansion: true
# A disk lives in one zone, which must be its pod's.
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: disk-csi-controller, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:disk-csi-controller", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:disk-csi-controller"}
subjects: [{kind: ServiceAccount, name: disk-csi-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:disk-csi-controller", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
rules:
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, update, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
- {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [update, patch]}
- {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, update, patch]}
- {apiGroups: [storage.k8s.io], resources: [csinodes, storageclasses, volumeattributesclasses], verbs: [get, list, watch]}
- {apiGroups: [storage.k8s.io], resources: [volumeattachments, volumeattachments/status], verbs: [get, list, watch, update, patch]}
- {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots, volumesnapshotcontents], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "azkube:disk-csi-controller", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "azkube:disk-csi-controller"}
subjects: [{kind: ServiceAccount, name: disk-csi-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "azkube:disk-csi-controller", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: disk-csi-controller, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
spec:
  selector: {matchLabels: {k8s-app: disk-csi-controller}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: disk-csi-controller, app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}
    spec:
      serviceAccountName: disk-csi-controller
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      # Root, to read the host's files whatever their mode.
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: azuredisk
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/azuredisk-csi:v1.34.5"
        args: ["--endpoint=unix:///csi/csi.sock", --allow-empty-cloud-config=false, --disable-avset-nodes=false, --v=2]
        ports: [{name: health, containerPort: 29602}]
        livenessProbe: {httpGet: {host: 127.0.0.1, port: health, path: /healthz}, initialDelaySeconds: 30, periodSeconds: 30, timeoutSeconds: 15, failureThreshold: 5}
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts:
        - {name: socket, mountPath: /csi}
        - {name: cloud-config, mountPath: /etc/kubernetes/azure.json, readOnly: true}
      - name: provisioner
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/csi-provisioner:v6.3.0"
        args: [--csi-address=/csi/csi.sock, --leader-election, --leader-election-namespace=kube-system, --timeout=30s, --strict-topology=true, --extra-create-metadata=true]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: socket, mountPath: /csi}]
      - name: attacher
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/csi-attacher:v4.12.0"
        args: [--csi-address=/csi/csi.sock, --leader-election, --leader-election-namespace=kube-system, --timeout=1200s, --worker-threads=500, --kube-api-qps=50, --kube-api-burst=100]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: socket, mountPath: /csi}]
      # With no feature gate named, the resizer finds out whether the API has attribute classes.
      - name: resizer
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/csi-resizer:v2.2.0"
        args: [--csi-address=/csi/csi.sock, --leader-election, --leader-election-namespace=kube-system, --timeout=240s, --handle-volume-inuse-error=false]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: socket, mountPath: /csi}]
      - name: liveness
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/livenessprobe:v2.19.0"
        args: [--csi-address=/csi/csi.sock, --probe-timeout=10s, "--http-endpoint=127.0.0.1:29602"]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: socket, mountPath: /csi}]
      volumes:
      - {name: socket, emptyDir: {}}
      - {name: cloud-config, hostPath: {path: /etc/kubernetes/azure.json, type: File}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: disk-csi-node, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:disk-csi-node", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:disk-csi-node"}
subjects: [{kind: ServiceAccount, name: disk-csi-node, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:disk-csi-node", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get]}
- {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [get, list, watch]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: disk-csi-node, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}}
spec:
  selector: {matchLabels: {k8s-app: disk-csi-node}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: disk-csi-node, app.kubernetes.io/managed-by: azkube, azkube.io/addon: disk-csi}
    spec:
      serviceAccountName: disk-csi-node
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      containers:
      # It learns the node's zone and size from instance metadata, and needs no role in Azure.
      - name: azuredisk
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/azuredisk-csi:v1.34.5"
        args:
        - --endpoint=unix:///csi/csi.sock
        - --nodeid=$(KUBE_NODE_NAME)
        - --allow-empty-cloud-config=false
        - --get-node-info-from-labels=false
        - --remove-not-ready-taint=false
        - --v=2
        env:
        - {name: KUBE_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        ports: [{name: health, containerPort: 29603}]
        livenessProbe: {httpGet: {host: 127.0.0.1, port: health, path: /healthz}, initialDelaySeconds: 30, periodSeconds: 30, timeoutSeconds: 15, failureThreshold: 5}
        # On a drained node, stay until the volumes are unmounted.
        lifecycle: {preStop: {exec: {command: [/azurediskplugin, --pre-stop-hook=true]}}}
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {privileged: true}
        volumeMounts:
        - {name: socket, mountPath: /csi}
        - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
        - {name: devices, mountPath: /dev}
        - {name: scsi-devices, mountPath: /sys/bus/scsi/devices}
        - {name: device-classes, mountPath: /sys/class}
        - {name: cloud-config, mountPath: /etc/kubernetes/azure.json, readOnly: true}
      - name: registrar
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/csi-node-driver-registrar:v2.17.0"
        args: [--csi-address=/csi/csi.sock, --kubelet-registration-path=/var/lib/kubelet/plugins/disk.csi.azure.com/csi.sock]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts:
        - {name: socket, mountPath: /csi}
        - {name: registry, mountPath: /registration}
      - name: liveness
        image: "mcr.microsoft.com/oss/v2/kubernetes-csi/livenessprobe:v2.19.0"
        args: [--csi-address=/csi/csi.sock, --probe-timeout=10s, "--http-endpoint=127.0.0.1:29603"]
        resources: {requests: {cpu: 10m, memory: 20Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: socket, mountPath: /csi}]
      volumes:
      - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/disk.csi.azure.com, type: DirectoryOrCreate}}
      - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry, type: DirectoryOrCreate}}
      - {name: kubelet, hostPath: {path: /var/lib/kubelet, type: Directory}}
      - {name: devices, hostPath: {path: /dev, type: Directory}}
      - {name: scsi-devices, hostPath: {path: /sys/bus/scsi/devices, type: Directory}}
      - {name: device-classes, hostPath: {path: /sys/class, type: Directory}}
      - {name: cloud-config, hostPath: {path: /etc/kubernetes/azure.json, type: File}}
# Checked against kubernetes/autoscaler, cluster-autoscaler 1.33.6 and 1.36.1.
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cluster-autoscaler, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:cluster-autoscaler", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "azkube:cluster-autoscaler"}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "azkube:cluster-autoscaler", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update, patch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [""], resources: [pods/status], verbs: [update]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
# It simulates the scheduler, and reads what the scheduler reads.
- apiGroups: [""]
  resources: [namespaces, persistentvolumeclaims, persistentvolumes, pods, podtemplates, replicationcontrollers, services]
  verbs: [get, list, watch]
- {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
- {apiGroups: [autoscaling.x-k8s.io, resource.k8s.io, scheduling.k8s.io, storage.k8s.io], resources: ["*"], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "azkube:cluster-autoscaler", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "azkube:cluster-autoscaler"}
subjects: [{kind: ServiceAccount, name: cluster-autoscaler, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "azkube:cluster-autoscaler", namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get, update]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [update, delete]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cluster-autoscaler, namespace: kube-system, labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}}
spec:
  selector: {matchLabels: {k8s-app: cluster-autoscaler}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: cluster-autoscaler, app.kubernetes.io/managed-by: azkube, azkube.io/addon: cluster-autoscaler}
    spec:
      serviceAccountName: cluster-autoscaler
      hostNetwork: true
      dnsPolicy: Default
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/control-plane: ""}
      # Root, to read the host's files whatever their mode.
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: cluster-autoscaler
        image: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.5"
        command: [/cluster-autoscaler]
        args:
        - --cloud-provider=azure
        - --cloud-config=/etc/kubernetes/azure.json
        - --node-group-auto-discovery=label:azkube-autoscaler=shop
        - --balance-similar-node-groups=true
        # Otherwise a CoreDNS pod keeps an idle node running.
        - --skip-nodes-with-system-pods=false
        - --leader-elect=true
        - --address=127.0.0.1:8085
        - --v=2
        ports: [{name: health, containerPort: 8085}]
        livenessProbe: {httpGet: {host: 127.0.0.1, port: health, path: /health-check}, initialDelaySeconds: 30, timeoutSeconds: 5}
        resources: {requests: {cpu: 50m, memory: 200Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts:
        - {name: cloud-config, mountPath: /etc/kubernetes/azure.json, readOnly: true}
      volumes:
      - {name: cloud-config, hostPath: {path: /etc/kubernetes/azure.json, type: File}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "azkube:admins", labels: {app.kubernetes.io/managed-by: azkube, azkube.io/addon: admins}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: User, name: "alice@example.com"}
