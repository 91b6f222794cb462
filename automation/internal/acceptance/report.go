package acceptance

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/azkube/azkube/automation/internal/deploy"
)

// How a step ended.
const (
	passed      = "passed"
	failed      = "failed"
	interrupted = "interrupted"
	skipped     = "skipped"
	notRun      = "not run"
)

type outcome struct {
	step, result string
	took         time.Duration
	detail       string
}

func newOutcome(step Step, took time.Duration, seen string, err error) outcome {
	made := outcome{step.Name, passed, took.Round(time.Second), seen}
	if err == nil {
		return made
	}
	made.result, made.detail = failed, strings.TrimSpace(seen+"\n"+err.Error())
	if errors.Is(err, deploy.ErrNoKubernetes) {
		made.result = skipped
	}
	return made
}

// report holds names, times and the messages that azkube prints, and so no secret.
type report struct {
	started time.Time
	// subject says what was created, and where.
	subject  string
	outcomes []outcome
	// remains says what to do if the cluster may still exist.
	remains string
}

// err names the first step that went wrong.
func (r report) err() error {
	for _, outcome := range r.outcomes {
		if outcome.result == failed || outcome.result == interrupted {
			return fmt.Errorf("%s: %s", outcome.step, outcome.result)
		}
	}
	return nil
}

func (r report) markdown() string {
	var text strings.Builder
	verdict := "No step failed."
	if err := r.err(); err != nil {
		verdict = fmt.Sprintf("Not passed (%v).", err)
	}
	fmt.Fprintf(&text, "# azkube acceptance test, %s\n\n", r.started.UTC().Format("2006-01-02 15:04 MST"))
	fmt.Fprintf(&text, "**%s**\n\n", verdict)
	if r.remains != "" {
		fmt.Fprintf(&text, "**%s**\n\n", r.remains)
	}
	fmt.Fprintf(&text, "%s\n\n| Step | Result | Time |\n|---|---|---|\n", r.subject)
	for _, outcome := range r.outcomes {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", outcome.step, outcome.result, outcome.took)
	}
	for _, outcome := range r.outcomes {
		if outcome.detail != "" {
			fmt.Fprintf(&text, "\n## %s\n\n    %s\n", outcome.step, strings.ReplaceAll(outcome.detail, "\n", "\n    "))
		}
	}
	return text.String()
}
