package addons

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/azkube/azkube/infra/distro/kubeadm/internal/addons/addon"
	"github.com/azkube/azkube/internal/testprogram"
)

func findContainer(t *testing.T, cni addon.CNI, daemonSet, name string) corev1.Container {
	t.Helper()
	for _, d := range all[*appsv1.DaemonSet](render(t, everything(cni))) {
		for _, c := range containers(d) {
			if d.Name == daemonSet && c.Name == name {
				return c
			}
		}
	}
	require.FailNow(t, "no such container", "%s of %s", name, daemonSet)
	return corev1.Container{}
}

// runShell runs a container's shell command with its paths moved by the replacer.
func runShell(t *testing.T, c corev1.Container, paths *strings.Replacer) string {
	t.Helper()
	arguments := slices.Concat(c.Command[1:], c.Args)
	arguments[1] = paths.Replace(arguments[1])
	output, err := exec.Command(testprogram.Find(t, "sh"), arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestCiliumTurnsOffTheReversePathFilter(t *testing.T) {
	dir := t.TempDir()
	container := findContainer(t, addon.Cilium, "cilium", "turn-off-rp-filter")
	runShell(t, container, strings.NewReplacer(">/host/etc/sysctl.d", ">"+dir, ">/proc/sys/net/ipv4/conf/all", ">"+dir))
	for name, want := range map[string]string{
		"rp_filter": "0\n",
		"99-zz-azkube-cilium.conf": "-net.ipv4.conf.all.rp_filter = 0\n" +
			"-net.ipv4.conf.lxc*.rp_filter = 0\n-net.ipv4.conf.cilium_*.rp_filter = 0\n",
	} {
		got, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestTheAutoscalerLooksSizesUp(t *testing.T) {
	assert.Contains(t, findContainer(t, addon.NoCNI, "cluster-autoscaler", "cluster-autoscaler").Env,
		corev1.EnvVar{Name: "AZURE_ENABLE_DYNAMIC_INSTANCE_LIST", Value: "true"})
}

func TestCoreDNSLosesOneHealthyPodAtATime(t *testing.T) {
	budgets := all[*policyv1.PodDisruptionBudget](render(t, everything(addon.Flannel)))
	require.Len(t, budgets, 1)
	budget := budgets[0].Spec
	assert.Equal(t, map[string]string{"k8s-app": "kube-dns"}, budget.Selector.MatchLabels)
	assert.Equal(t, 1, budget.MaxUnavailable.IntValue())
	assert.Equal(t, policyv1.AlwaysAllow, *budget.UnhealthyPodEvictionPolicy)
}
