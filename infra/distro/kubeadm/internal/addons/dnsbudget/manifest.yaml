# Without it, the autoscaler or a drain may evict both of CoreDNS's pods at once. azkube's own drains
# wait for it only a minute, since a pod's successor may have nowhere to run.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: azkube-coredns, namespace: kube-system, labels: { {{- labels -}} }}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
