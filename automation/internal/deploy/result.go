package deploy

import (
	"context"
	"errors"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
	"github.com/azkube/azkube/stacks"
)

// Result is what an operation did, or would do. It is filled as far as the operation came.
type Result struct {
	Operation string `json:"operation"`
	Stack     string `json:"stack"`
	Simulated bool   `json:"simulated"`
	// Cluster is the change in the cluster's terms.
	Cluster *change.Plan `json:"cluster,omitempty"`
	// Settings are those that differ from the last successful update's.
	Settings []spec.SettingChange `json:"settings"`
	engine.Changes
	// Drift differs from the configuration, and is left alone by an update.
	Drift    spec.Problems `json:"drift,omitempty"`
	Warnings spec.Problems `json:"warnings,omitempty"`
	// Leftovers are what Kubernetes made in an existing group, and a destroy has left there.
	Leftovers []azure.Resource `json:"leftovers,omitempty"`
	// Outputs have their secrets masked.
	Outputs map[string]any `json:"outputs"`

	// report is zero unless the program has decided.
	report run.Report
}

// NewResult is that of an operation that has done nothing yet.
func NewResult(operation, stack string, simulated bool) Result {
	return Result{
		Operation: operation, Stack: stack, Simulated: simulated,
		Settings: []spec.SettingChange{}, Changes: engine.NoChanges(), Outputs: map[string]any{},
	}
}

func (s *Stack) newResult(operation string) Result {
	result := NewResult(operation, s.Name, s.Simulated())
	result.Outputs = s.OutputValues(false)
	return result
}

func (r *Result) add(steps ...engine.Step) {
	for _, step := range steps {
		r.Steps = append(r.Steps, step)
		r.Counts[step.Op]++
	}
}

// runProgram runs the program under the engine's Preview or Up.
func (s *Stack) runProgram(ctx context.Context, operation string, request run.Request) (Result, error) {
	result := s.newResult(operation)
	if err := s.followEdits(); err != nil {
		return result, err
	}
	// The program runs in the engine's time, and may outlive an engine that was aborted.
	var mutex sync.Mutex
	var report run.Report
	var drift spec.Problems
	var programErr error
	request.Dir, request.Simulated, request.Now = s.project.Dir, s.Simulated(), s.options.Now()
	begin := request.Begin
	request.Begin = func(made run.Report) error {
		for _, warning := range made.Warnings {
			s.Warn(warning.String())
		}
		mutex.Lock()
		report = made
		mutex.Unlock()
		if begin == nil {
			return nil
		}
		return begin(made)
	}
	request.Drift = func(problem spec.Problem) {
		s.Warn(problem.String())
		mutex.Lock()
		defer mutex.Unlock()
		drift = append(drift, problem)
	}
	program := func(ctx *pulumi.Context) error {
		err := stacks.Run(ctx, request)
		mutex.Lock()
		defer mutex.Unlock()
		programErr = err
		return err
	}
	operate := s.Stack.Up
	if operation != "up" {
		operate = s.Stack.Preview
	}
	changes, err := operate(ctx, program)

	mutex.Lock()
	defer mutex.Unlock()
	result.Changes, result.Drift, result.Warnings, result.Outputs = changes, drift, report.Warnings, s.OutputValues(false)
	if report.Cluster != nil {
		result.report, result.Cluster = report, &report.Plan
		result.Settings = append(result.Settings, report.Settings...)
	}
	if errors.Is(err, engine.ErrProgram) && programErr != nil && ctx.Err() == nil {
		err = engine.Classify(programErr)
	}
	return result, err
}
