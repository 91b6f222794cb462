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
	c.site.WithholdUpdates(true)
	c.step(t, "install", func(t *testing.T) {
		c.up(t)
		c.requireWhole(t)
		assert.Contains(t, c.nodes(t, "")[0].Status.NodeInfo.ContainerRuntimeVersion, "containerd://1.7.")
	})
	c.step(t, "masters upgrade in place, and workers roll", func(t *testing.T) {
		before := c.masterNames()
		c.config.KubernetesVersion = chosenVersion(t)
		c.site.WithholdUpdates(false)
		w := c.witnessed(t, func() { c.up(t) })
		assert.Equal(t, before, c.masterNames())
		assert.Equal(t, 3, w.fewestVoters, "no member leaves")
		assert.Regexp(t, `Z\.db`, c.shell(t, before[0], "ls /var/lib/azkube/snapshots"), "a snapshot comes first")
		c.checkInstallation(t)
	})
	c.step(t, "the masters have the newer containerd too", func(t *testing.T) {
		for _, node := range c.nodes(t, "") {
			assert.Contains(t, node.Status.NodeInfo.ContainerRuntimeVersion, "containerd://2.", node.Name)
		}
	})
	c.step(t, "etcd 3.6.8 was followed by no 3.7", c.checkEtcdIsUniform)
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
		c.checkEtcdIsUniform(t)
		c.checkNothingIsLeftToDo(t)
	})
}

func (c *cluster) checkEtcdIsUniform(t *testing.T) {
	running := map[string]bool{}
	for _, master := range c.outputs.Masters {
		status, err := ask[struct{ Version string }](t.Context(), c.etcd, master.PrivateIP, "maintenance/status", []byte("{}"))
		require.NoError(t, err)
		running[status.Version] = true
	}
	assert.Len(t, running, 1, "%v", running)
	if chosenVersion(t).Minor == 37 {
		assert.Contains(t, running, "3.6.12", "the lab's stand-in for 3.6.11")
	}
}
