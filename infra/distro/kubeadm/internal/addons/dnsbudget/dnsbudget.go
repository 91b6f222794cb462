// Package dnsbudget is CoreDNS's disruption budget.
package dnsbudget

import (
	_ "embed"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
)

//go:embed manifest.yaml
var manifest string

// New describes the add-on.
func New(_ addon.Options) addon.Addon {
	return addon.Addon{
		Name:     "dns-budget",
		Template: manifest,
	}
}
