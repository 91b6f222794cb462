// Package conformance runs Kubernetes' own conformance tests against a cluster, and counts the results.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Suite is the test program of one Kubernetes release.
type Suite struct {
	// Folder holds what conformance.sh builds: e2e.test, ginkgo and kubectl.
	Folder string
}

// Options say where and how the tests run.
type Options struct {
	Kubeconfig string
	// Focus is a regular expression for the names of the tests to run. The empty one picks all.
	Focus string
	// Processes is how many tests run at once. Ginkgo runs those marked [Serial] afterwards, one by one.
	Processes int
	Timeout   time.Duration
	// Output is the folder for ginkgo.log and ginkgo.json.
	Output string
}

// A Spec is one entry of Ginkgo's JSON report: a test, or a part of the suite's own setup.
type Spec struct {
	ContainerHierarchyTexts []string
	LeafNodeType            string
	LeafNodeText            string
	State                   string
	RunTime                 time.Duration
	Failure                 Failure
}

// Failure says why a Spec failed, or why it skipped itself.
type Failure struct {
	Message string
}

// Name is the test's name as the conformance list spells it.
func (s Spec) Name() string {
	return strings.Join(s.ContainerHierarchyTexts, " ") + " " + s.LeafNodeText
}

// List returns the names of all tests that make up conformance.
func (s Suite) List(ctx context.Context) ([]string, error) {
	text, err := exec.CommandContext(ctx, filepath.Join(s.Folder, "e2e.test"), "--list-conformance-tests").Output()
	if err != nil {
		return nil, fmt.Errorf("listing the conformance tests: %w", err)
	}
	var tests []struct{ Codename string }
	if err := yaml.Unmarshal(text, &tests); err != nil {
		return nil, fmt.Errorf("reading the list of conformance tests: %w", err)
	}
	var names []string
	for _, test := range tests {
		names = append(names, test.Codename)
	}
	return names, nil
}

// Run runs each test once. Failed tests are not an error, but a run that leaves no report is.
func (s Suite) Run(ctx context.Context, options Options) ([]Spec, error) {
	log, err := os.Create(filepath.Join(options.Output, "ginkgo.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	command := exec.CommandContext(ctx, filepath.Join(s.Folder, "ginkgo"),
		"--label-filter=Conformance",
		"--focus="+options.Focus,
		"--procs="+strconv.Itoa(options.Processes),
		"--timeout="+options.Timeout.String(),
		"--output-dir="+options.Output,
		"--json-report=ginkgo.json",
		"--no-color", "--silence-skips", "-v",
		filepath.Join(s.Folder, "e2e.test"),
		"--",
		// With this provider the tests know no cloud, and use only the cluster's API.
		"--provider=skeleton",
		"--kubeconfig="+options.Kubeconfig,
		"--kubectl-path="+filepath.Join(s.Folder, "kubectl"),
		"--e2e-output-dir="+options.Output,
		"--disable-log-dump",
	)
	// kubectl keeps a cache in the home folder.
	command.Env = append(os.Environ(), "KUBECACHEDIR="+filepath.Join(os.TempDir(), "kubectl"))
	command.Stdout, command.Stderr = log, log
	ended := command.Run()

	specs, err := readSpecs(filepath.Join(options.Output, "ginkgo.json"))
	if err != nil {
		return nil, fmt.Errorf("running the conformance tests, see %s: %w", log.Name(), errors.Join(ended, err))
	}
	return specs, nil
}

func readSpecs(path string) ([]Spec, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var suites []struct{ SpecReports []Spec }
	if err := json.Unmarshal(text, &suites); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if len(suites) != 1 {
		return nil, fmt.Errorf("%s reports on %d suites instead of one", path, len(suites))
	}
	return suites[0].SpecReports, nil
}
