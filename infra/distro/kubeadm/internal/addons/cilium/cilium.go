// Package cilium is the pod network that enforces network policies.
package cilium

import (
	_ "embed"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
)

//go:embed manifest.yaml
var manifest string

// New describes the add-on.
func New(o addon.Options) addon.Addon {
	return addon.Addon{
		Name:     "cilium",
		Version:  o.Release.Cilium,
		Switched: true,
		Off:      o.CNI != addon.Cilium,
		Values:   addon.Values{ImageMirror: o.ImageMirror},
		Template: manifest,
		Health: []addon.DaemonSet{
			{Name: "cilium"},
			{Name: "cilium-operator", Leases: []string{"cilium-operator-resource-lock"}},
		},
	}
}
