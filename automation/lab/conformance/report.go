package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Outcome is what became of a test.
type Outcome string

// Every test of the list has exactly one of these.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
	NotRun Outcome = "not run"
)

// A Limit of the lab explains why a test does not pass there. The test runs all the same.
type Limit struct {
	Test   string
	Reason string
}

// Result is the outcome of one test.
type Result struct {
	Test    string
	Outcome Outcome
	Took    time.Duration
	// Message is the suite's own account of a test that did not pass.
	Message string
	// Limit is the reason that the table of limits gives for a test that did not pass.
	Limit string
	// OutOfFocus marks a test that was not asked for.
	OutOfFocus bool
}

// Report has a result for each test of the conformance list.
type Report struct {
	Results []Result
	// problems are those that belong to no single test.
	problems []error
}

// NewReport matches what Ginkgo reported with the list. Tests that are not on the list do not count.
func NewReport(list []string, specs []Spec, focus *regexp.Regexp, limits []Limit) Report {
	var report Report
	byName := map[string]Spec{}
	for _, spec := range specs {
		if spec.LeafNodeType == "It" {
			byName[spec.Name()] = spec
		} else if outcomeOf(spec) == Failed {
			report.problem("the suite's %s failed: %s", spec.LeafNodeType, firstLine(spec.Failure.Message))
		}
	}
	reasons := map[string]string{}
	for _, limit := range limits {
		reasons[limit.Test] = limit.Reason
		if !slices.Contains(list, limit.Test) {
			report.problem("a limit names a test that is not on the list: %s", limit.Test)
		}
	}
	for _, name := range list {
		spec := byName[name]
		result := Result{Test: name, Outcome: outcomeOf(spec), Took: spec.RunTime}
		switch {
		case result.Outcome == NotRun && !focus.MatchString(name):
			result.OutOfFocus = true
		case result.Outcome != Passed:
			result.Message = cmp.Or(firstLine(spec.Failure.Message), "the suite did not start it")
			result.Limit = reasons[name]
		}
		report.Results = append(report.Results, result)
	}
	if report.Count(NotRun) == len(list) {
		report.problem("no test ran")
	}
	return report
}

func (r *Report) problem(format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf(format, args...))
}

// outcomeOf takes every other state of Ginkgo's, such as timedout or panicked, for a failure.
func outcomeOf(spec Spec) Outcome {
	switch spec.State {
	case "passed":
		return Passed
	case "", "skipped", "pending":
		return NotRun
	default:
		return Failed
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// Count returns how many tests had the outcome.
func (r Report) Count(outcome Outcome) int {
	count := 0
	for _, result := range r.Results {
		if result.Outcome == outcome {
			count++
		}
	}
	return count
}

// Err is nil if every test that was asked for passed, or is explained by a limit.
func (r Report) Err() error {
	problems := slices.Clone(r.problems)
	for _, result := range r.Results {
		if result.Outcome != Passed && !result.OutOfFocus && result.Limit == "" {
			problems = append(problems, fmt.Errorf("%s, and no limit explains it: %s", result.Outcome, result.Test))
		}
	}
	return errors.Join(problems...)
}

// Summary gives the tests that were asked for and did not pass, and ends with the totals.
func (r Report) Summary() string {
	return r.text(func(result Result) bool { return result.Outcome != Passed && !result.OutOfFocus })
}

// String gives every test, and ends with the totals.
func (r Report) String() string {
	return r.text(func(Result) bool { return true })
}

func (r Report) text(shown func(Result) bool) string {
	var text strings.Builder
	for _, result := range r.Results {
		if !shown(result) {
			continue
		}
		fmt.Fprintf(&text, "%-7s %6s  %s\n", result.Outcome, result.Took.Round(time.Second), result.Test)
		for _, note := range result.notes() {
			fmt.Fprintf(&text, "%16s%s\n", "", note)
		}
	}
	fmt.Fprintf(&text, "%d passed, %d failed and %d not run, out of %d\n",
		r.Count(Passed), r.Count(Failed), r.Count(NotRun), len(r.Results))
	return text.String()
}

func (r Result) notes() []string {
	switch {
	case r.Outcome == Passed:
		return nil
	case r.OutOfFocus:
		return []string{"outside the focus"}
	case r.Limit == "":
		return []string{r.Message}
	default:
		return []string{r.Message, "a limit of the lab: " + r.Limit}
	}
}
