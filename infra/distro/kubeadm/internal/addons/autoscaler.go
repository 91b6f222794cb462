package addons

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
)

// The tags follow cluster-autoscaler 1.36.1, cloudprovider/azure.
const (
	templatePrefix = "k8s.io_cluster-autoscaler_node-template_"
	archLabel      = "kubernetes.io/arch"
)

// ScaleSet is what the autoscaler must know of a pool while the pool has no node to look at.
type ScaleSet struct {
	ClusterName string
	Min, Max    int
	// MaxPods may be zero, for the kubelet's default.
	MaxPods int
	Arm64   bool
	Labels  map[string]string
	// Taints are written key[=value]:Effect.
	Taints []string
}

// AutoscalerTags returns the tags by which the autoscaler finds a scale set, bounds it and
// grows it from zero.
func AutoscalerTags(s ScaleSet) (map[string]string, error) {
	if err := checkClusterName(s.ClusterName); err != nil {
		return nil, err
	}
	if s.Min < 0 || s.Max < s.Min {
		return nil, fmt.Errorf("cannot autoscale between %d and %d nodes", s.Min, s.Max)
	}
	tags := map[string]string{
		addon.DiscoveryTag: s.ClusterName,
		"min":              strconv.Itoa(s.Min),
		"max":              strconv.Itoa(s.Max),
	}
	if s.MaxPods > 0 {
		tags[templatePrefix+"resources_pods"] = strconv.Itoa(s.MaxPods)
	}
	if s.Arm64 {
		// Older autoscalers take every size for amd64.
		tags[templateTag("label", archLabel)] = "arm64"
	}

	// Azure ignores the letter case of a tag's name, and a taint's effect is not in the name.
	owners := map[string]string{}
	add := func(kind, key, value, owner string) error {
		name := templateTag(kind, key)
		if other, taken := owners[strings.ToLower(name)]; taken {
			return fmt.Errorf("%ss %q and %q need the same autoscaler tag: rename or drop one", kind, other, owner)
		}
		owners[strings.ToLower(name)], tags[name] = owner, value
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		if err := add("label", key, s.Labels[key], key); err != nil {
			return nil, err
		}
	}
	for _, taint := range s.Taints {
		pair, effect, ok := strings.Cut(taint, ":")
		if !ok {
			return nil, fmt.Errorf("taint %q has no effect: write key=value:Effect", taint)
		}
		key, value, _ := strings.Cut(pair, "=")
		if err := add("taint", key, value+":"+effect, taint); err != nil {
			return nil, err
		}
	}
	return tags, nil
}

// templateTag spells key as the autoscaler reads it back: a tag's name cannot hold a slash.
func templateTag(kind, key string) string {
	return templatePrefix + kind + "_" + strings.NewReplacer("_", "~2", "/", "_").Replace(key)
}
