package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azkube/azkube/automation/internal/controlplane"
)

func TestStatusShowsTheAddonsOrSaysWhyNot(t *testing.T) {
	var document statusDocument
	document.Nodes = []controlplane.NodeGroup{{Pool: "general", Count: 3, Ready: 3}}
	assert.Contains(t, document.String(), "No master reports the add-ons")

	document.Addons = []controlplane.Addon{
		{Name: "flannel", Count: 3, Ready: 3},
		{Name: "disk-csi-node", Count: 3, Ready: 2, Problem: "no pod on a"},
	}
	assert.Regexp(t, `(?s)flannel +healthy +3 of 3\ndisk-csi-node +UNHEALTHY +2 of 3\n.*disk-csi-node: no pod on a\n`, document.String())
}
