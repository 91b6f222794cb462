package addons

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
)

func TestAutoscalerTags(t *testing.T) {
	tags, err := AutoscalerTags(ScaleSet{
		ClusterName: "shop", Max: 5, MaxPods: 60, Arm64: true,
		Labels: map[string]string{"example.com/cost_centre": "a_b", "empty": ""},
		Taints: []string{"example.com/gpu=true:NoSchedule", "spot_node:NoExecute"},
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"azkube-autoscaler": "shop",
		"min":               "0",
		"max":               "5",
		"k8s.io_cluster-autoscaler_node-template_resources_pods":                 "60",
		"k8s.io_cluster-autoscaler_node-template_label_kubernetes.io_arch":       "arm64",
		"k8s.io_cluster-autoscaler_node-template_label_example.com_cost~2centre": "a_b",
		"k8s.io_cluster-autoscaler_node-template_label_empty":                    "",
		"k8s.io_cluster-autoscaler_node-template_taint_example.com_gpu":          "true:NoSchedule",
		"k8s.io_cluster-autoscaler_node-template_taint_spot~2node":               ":NoExecute",
	}, tags)

	manifest, err := renderNew(everything(addon.Flannel))
	require.NoError(t, err)
	assert.Contains(t, manifest, "--node-group-auto-discovery=label:azkube-autoscaler=shop\n")
}

func TestAutoscalerTagsRefuse(t *testing.T) {
	for message, set := range map[string]ScaleSet{
		"cannot name a load balancer":             {Max: 1},
		"between 3 and 2":                         {ClusterName: "shop", Min: 3, Max: 2},
		`labels "Tier" and "tier"`:                {ClusterName: "shop", Labels: map[string]string{"tier": "a", "Tier": "b"}},
		`taints "a:NoSchedule" and "a:NoExecute"`: {ClusterName: "shop", Taints: []string{"a:NoSchedule", "a:NoExecute"}},
		"has no effect":                           {ClusterName: "shop", Taints: []string{"a=b"}},
	} {
		_, err := AutoscalerTags(set)
		assert.ErrorContains(t, err, message)
	}
}
