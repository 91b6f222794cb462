package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var list = []string{"DNS resolves", "Pods start"}

func ran(group, text, state string) Spec {
	return Spec{ContainerHierarchyTexts: []string{group}, LeafNodeType: "It", LeafNodeText: text, State: state}
}

func TestCounting(t *testing.T) {
	dns := ran("DNS", "resolves", "passed")
	pods := func(state string) Spec { return ran("Pods", "start", state) }
	explained := []Limit{{Test: "Pods start", Reason: "no kernel"}}
	type totals struct{ passed, failed, notRun int }

	for name, test := range map[string]struct {
		specs   []Spec
		focus   string
		limits  []Limit
		want    totals
		problem string
	}{
		"all pass": {
			specs: []Spec{dns, pods("passed")}, want: totals{passed: 2},
		},
		"a test that is not on the list does not count": {
			specs: []Spec{dns, pods("passed"), ran("Other", "test", "passed")}, want: totals{passed: 2},
		},
		"a failure needs a limit": {
			specs: []Spec{dns, pods("failed")}, want: totals{passed: 1, failed: 1},
			problem: "failed, and no limit explains it: Pods start",
		},
		"a timeout is a failure": {
			specs: []Spec{dns, pods("timedout")}, want: totals{passed: 1, failed: 1},
			problem: "failed, and no limit explains it: Pods start",
		},
		"an explained failure still counts as failed": {
			specs: []Spec{dns, pods("failed")}, limits: explained, want: totals{passed: 1, failed: 1},
		},
		"a limit explains only its own test": {
			specs: []Spec{ran("DNS", "resolves", "failed"), pods("passed")}, limits: explained,
			want: totals{passed: 1, failed: 1}, problem: "failed, and no limit explains it: DNS resolves",
		},
		"a test that skips itself needs a limit": {
			specs: []Spec{dns, pods("skipped")}, want: totals{passed: 1, notRun: 1},
			problem: "not run, and no limit explains it: Pods start",
		},
		"so does one that the suite does not report": {
			specs: []Spec{dns}, want: totals{passed: 1, notRun: 1},
			problem: "not run, and no limit explains it: Pods start",
		},
		"one outside the focus does not": {
			specs: []Spec{dns, pods("skipped")}, focus: "DNS", want: totals{passed: 1, notRun: 1},
		},
		"a focus must pick something": {
			focus: "Volumes", want: totals{notRun: 2}, problem: "no test ran",
		},
		"a limit must name a test of the list": {
			specs: []Spec{dns, pods("passed")}, limits: []Limit{{Test: "Pods stop", Reason: "no kernel"}},
			want: totals{passed: 2}, problem: "a limit names a test that is not on the list: Pods stop",
		},
		"the suite's own steps must pass": {
			specs: []Spec{dns, pods("passed"), {LeafNodeType: "AfterSuite", State: "failed", Failure: Failure{"no API"}}},
			want:  totals{passed: 2}, problem: "the suite's AfterSuite failed: no API",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := NewReport(list, test.specs, regexp.MustCompile(test.focus), test.limits)
			assert.Equal(t, test.want, totals{report.Count(Passed), report.Count(Failed), report.Count(NotRun)})
			if test.problem == "" {
				assert.NoError(t, report.Err())
			} else {
				assert.EqualError(t, report.Err(), test.problem)
			}
		})
	}
}

func TestGinkgosReportBecomesText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ginkgo.json")
	require.NoError(t, os.WriteFile(path, []byte(`[{"SpecReports": [
		{"ContainerHierarchyTexts": ["DNS"], "LeafNodeType": "It", "LeafNodeText": "resolves",
		 "State": "passed", "RunTime": 2100000000},
		{"ContainerHierarchyTexts": ["Pods"], "LeafNodeType": "It", "LeafNodeText": "start",
		 "State": "failed", "RunTime": 61000000000, "Failure": {"Message": "still pending\nand more"}}
	]}]`), 0o600))
	specs, err := readSpecs(path)
	require.NoError(t, err)
	report := NewReport(list, specs, regexp.MustCompile(""), []Limit{{Test: "Pods start", Reason: "no kernel"}})

	const summary = `failed    1m1s  Pods start
                still pending
                a limit of the lab: no kernel
1 passed, 1 failed and 0 not run, out of 2
`
	assert.Equal(t, summary, report.Summary())
	assert.Equal(t, "passed      2s  DNS resolves\n"+summary, report.String())
}
