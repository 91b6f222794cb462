//go:build lab

package lab

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestUpgrade goes from the minor before the chosen one while a client writes. It then loses the master that founded
// the cluster, and that master's successor.
func TestUpgrade(t *testing.T) {
	c := newCluster(t, 3, 2)
	c.config.KubernetesVersion = versions(t)[0]
	c.site.WithholdUpdates()
	c.step(t, "install", func(t *testing.T) {
		c.up(t)
		c.requireWhole(t)
		assert.Contains(t, c.nodes(t, "")[0].Status.NodeInfo.ContainerRuntimeVersion, "containerd://1.7.")
	})
	c.step(t, "masters upgrade in place, and workers roll", func(t *testing.T) {
		before := c.masterNames()
		c.config.KubernetesVersion = chosenVersion(t)
		w := c.witnessed(t, func() { c.up(t) })
		assert.Equal(t, before, c.masterNames())
		assert.Equal(t, 3, w.fewestVoters, "no member leaves")
		assert.Regexp(t, `Z\.db`, c.shell(t, before[0], "ls /var/lib/azkube/snapshots"), "a snapshot comes first")
		c.checkInstallation(t)
	})
	c.step(t, "up makes a deleted first master anew, and it joins", func(t *testing.T) {
		c.witnessed(t, func() {
			require.NoError(t, c.azure.Delete(t.Context(), c.outputs.Masters[0].ID))
			c.up(t)
		})
		c.requireWhole(t)
	})
	c.step(t, "a killed first master is replaced", func(t *testing.T) {
		killed := c.outputs.Masters[0]
		c.witnessed(t, func() {
			require.NoError(t, c.azure.Stop(t.Context(), killed.ID))
			require.NoError(t, c.update(t, "replace", killed.Name))
		})
		c.requireWhole(t)
		assert.NotContains(t, c.masterNames(), killed.Name)
		c.checkNothingIsLeftToDo(t)
	})
}
