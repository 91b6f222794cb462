package deploy

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
)

// Check is Validate for a caller that needs no cluster. An environment that cannot be opened offline may
// set a key that the files lack, so a problem with such a key is only a warning.
func Check(options Options) (stack string, warnings spec.Problems, err error) {
	stack, loaded, err := Validate(options)
	invalid, isInvalid := errors.AsType[*spec.InvalidError](err)
	if !isInvalid {
		return stack, loaded.Warnings, err
	}
	_, source, unread := readSource(&options)
	certain := func(problem spec.Problem) bool {
		return !strings.Contains(problem.Path, ":") || source.Origin(problem.Path) != "" || problem.Value != ""
	}
	if unread != nil || len(source.Unresolved) == 0 || slices.ContainsFunc(invalid.Problems, certain) {
		return stack, loaded.Warnings, err
	}
	for _, problem := range invalid.Problems {
		problem.Warning, problem.Remedy = true, problem.Remedy+", unless an environment does"
		loaded.Warnings = append(loaded.Warnings, problem)
	}
	return stack, loaded.Warnings, nil
}

func readSource(options *Options) (engine.Project, spec.Source, error) {
	project, stack, err := locate(options)
	if err != nil {
		return project, spec.Source{}, err
	}
	source, err := project.Source(stack)
	return project, source, err
}

// Configuration is a stack's effective configuration, with its defaults filled in.
type Configuration struct {
	catalog.Loaded
	Source spec.Source
	// OwnDefaults says that the defaults are those in the stack's state, and not this release's.
	OwnDefaults bool
	// Unopened is why the state could not be read, if so.
	Unopened error
}

// ReadConfiguration uses the stack's state if it can be opened, and needs none. It creates nothing.
func ReadConfiguration(ctx context.Context, options Options) (config Configuration, err error) {
	project, source, err := readSource(&options)
	if err != nil {
		return config, err
	}
	var last *change.Record
	if _, err := os.Stat(project.Sandbox(source.Stack).Dir); !options.Simulate || err == nil {
		var stack *Stack
		if stack, config.Unopened = Open(ctx, options); config.Unopened == nil {
			defer stack.Close()
			last = stack.lastRecord()
			if stack.State.Exists {
				if source, err = stack.Source(ctx); err != nil {
					return config, err
				}
			}
		}
	}
	config.Source, config.OwnDefaults = source, last != nil
	config.Loaded, err = catalog.LoadAfter(source, last.History(options.Now(), true), last)
	return config, engine.Classify(err)
}
