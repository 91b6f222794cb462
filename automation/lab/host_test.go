//go:build lab

package lab

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	core "k8s.io/api/core/v1"
)

func (c *cluster) checkFileLimits(t *testing.T) {
	worker, namespace := c.nodes(t, workerLabel)[0].Name, c.namespace(t)
	c.startPod(t, namespace, "limits", worker, "ulimit -n")
	eventually(t, func(retry *assert.CollectT) {
		log, err := c.api.CoreV1().Pods(namespace).GetLogs("limits", &core.PodLogOptions{}).DoRaw(t.Context())
		require.NoError(retry, err)
		files, err := strconv.Atoi(strings.TrimSpace(string(log)))
		require.NoError(retry, err)
		// The machine's own hard limit caps it.
		assert.Greater(retry, files, 1024)
	})
	assert.Equal(t, "8192\n", c.shell(t, worker, "cat /proc/sys/fs/inotify/max_user_instances"))
}

// checkAMasterNeedsItsDisk boots the stopped first master twice: to hide its disk, and then without it.
// It leaves it stopped, and with its disk.
func (c *cluster) checkAMasterNeedsItsDisk(t *testing.T) {
	master := c.outputs.Masters[0]
	bootAndRun := func(script string) string {
		require.NoError(t, c.azure.Start(t.Context(), master.ID))
		output := c.shell(t, master.Name, script)
		require.NoError(t, c.azure.Stop(t.Context(), master.ID))
		return output
	}
	bootAndRun("sed -i.whole 's/^UUID=[^ ]*/UUID=lost/' /etc/fstab")
	seen := bootAndRun(`mv /etc/fstab.whole /etc/fstab
systemctl is-system-running --wait >/dev/null || true
systemctl is-active kubelet containerd || true
ls -A /var/lib/etcd`)
	assert.Equal(t, "inactive\ninactive\n", seen)
}
