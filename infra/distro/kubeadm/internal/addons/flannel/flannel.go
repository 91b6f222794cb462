// Package flannel is the default pod network.
package flannel

import (
	_ "embed"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
)

//go:embed manifest.yaml
var manifest string

// New describes the add-on.
func New(o addon.Options) addon.Addon {
	return addon.Addon{
		Name:     "flannel",
		Version:  o.Release.Flannel,
		Switched: true,
		Off:      o.CNI != addon.Flannel,
		Values:   addon.Values{PodCIDR: o.PodCIDR, ImageMirror: o.ImageMirror},
		Template: manifest,
		Health:   []addon.DaemonSet{{Name: "flannel"}},
	}
}
