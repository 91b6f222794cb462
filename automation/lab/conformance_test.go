//go:build lab

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/lab/conformance"
	"github.com/azkube/azkube/infra/spec"
)

// conformanceLimits are the tests that cannot pass in the lab. docs/development/conformance.md lists the same.
var conformanceLimits = []conformance.Limit{}

// TestConformance runs Kubernetes' own conformance tests against one master and two workers.
func TestConformance(t *testing.T) {
	if os.Getenv("LAB_CONFORMANCE") == "" {
		t.Skip("it needs programs and images of its own: use make conformance")
	}
	focus, err := regexp.Compile(os.Getenv("LAB_FOCUS"))
	require.NoError(t, err, "FOCUS is a regular expression")
	suite := conformance.Suite{Folder: filepath.Join(os.Getenv("LAB_CACHE"), "conformance")}
	list, err := suite.List(t.Context())
	require.NoError(t, err)

	// Not under the scenario's name: the hosts' logs replace that folder after a failure.
	output := filepath.Join(os.Getenv("LAB_LOGS"), "conformance")
	require.NoError(t, os.RemoveAll(output))
	require.NoError(t, os.MkdirAll(output, 0o755))

	c := newCluster(t, 1, 2)
	c.config.Pools[pool] = spec.Pool{Count: 2}
	// Some tests ask these registries for images that do not exist. The lab's registry is asked instead.
	for _, name := range []string{"registry-1.docker.io", "gcr.io"} {
		c.site.Alias(name, "registry.k8s.io")
	}
	c.up(t)
	c.requireWhole(t)

	fmt.Println("the tests are running: follow them in", filepath.Join(output, "ginkgo.log"))
	specs, err := suite.Run(t.Context(), conformance.Options{
		Kubeconfig: filepath.Join(c.site.Folder, "kubeconfig"),
		Focus:      focus.String(),
		// The tests mostly wait, so many more of them than there are cores can run at once.
		Processes: 12,
		Timeout:   3 * time.Hour,
		Output:    output,
	})
	require.NoError(t, err)

	report := conformance.NewReport(list, specs, focus, conformanceLimits)
	path := filepath.Join(output, "report.txt")
	require.NoError(t, os.WriteFile(path, []byte(report.String()), 0o600))
	fmt.Printf("%sthe full report is %s\n", report.Summary(), path)
	require.NoError(t, report.Err())
}
