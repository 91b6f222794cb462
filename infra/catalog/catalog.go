// Package catalog turns a stack's configuration into a cluster of one of the supported distributions.
package catalog

import (
	"cmp"
	"errors"
	"slices"

	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
)

// Loaded is a valid configuration.
type Loaded struct {
	Cluster *spec.Cluster
	Kind    distro.Kind
	// Defaults are those that filled it in.
	Defaults spec.Defaults
	Warnings spec.Problems
}

// LoadAfter is Load for a stack whose last successful update, if any, left a record.
func LoadAfter(source spec.Source, history distro.History, last *change.Record) (Loaded, error) {
	if last == nil {
		return Load(source, history, nil)
	}
	// One distribution's defaults and history would only confuse another's checks.
	cluster, problems := spec.Decode(source)
	const path = "azkube:distribution"
	if len(problems.Errors()) == 0 {
		problems = change.CheckFixed(change.Settings{path: last.Distribution}, change.Settings{path: cmp.Or(cluster.Distribution, defaultKind)}, true)
		if problems != nil {
			return Loaded{}, &spec.UnsafeError{Problems: problems}
		}
	}
	return Load(source, history, &last.Defaults)
}

// Load decodes and checks a configuration, and returns every problem in one *spec.InvalidError. The
// defaults are those that the stack was created with, or nil for this release's.
func Load(source spec.Source, history distro.History, defaults *spec.Defaults) (Loaded, error) {
	cluster, problems := spec.Decode(source)
	if cluster.Distribution == "" && slices.ContainsFunc(problems, func(p spec.Problem) bool { return p.Path == "azkube:distribution" }) {
		// Checked as another distribution, correct keys would be reported too.
		return Loaded{Warnings: problems.Warnings()}, &spec.InvalidError{Problems: problems.Errors()}
	}
	cluster.Distribution = cmp.Or(cluster.Distribution, defaultKind)
	kind := kinds()[cluster.Distribution]
	if defaults != nil {
		kind.Profile.Defaults = *defaults
	}
	problems = problems.Merge(cluster.Resolve(source, kind.Profile))
	if kind.Check != nil {
		problems = problems.Merge(kind.Check(cluster, history))
	}
	// An installed stack may keep in its state what the checkout lacks, so only the program can make it.
	if len(problems.Errors()) == 0 && !(history.Installed && kind.NeedsState) { //nolint:staticcheck // Reads better so.
		found, err := checkLimits(cluster, kind, history)
		if invalid, ok := errors.AsType[*spec.InvalidError](err); ok {
			found = invalid.Problems
		} else if err != nil {
			return Loaded{}, err
		}
		problems = append(problems, found...)
	}
	problems = source.Locate(cluster.AsWritten(problems))
	if errs := problems.Errors(); len(errs) > 0 {
		return Loaded{Warnings: problems.Warnings()}, &spec.InvalidError{Problems: errs}
	}
	return Loaded{Cluster: cluster, Kind: kind, Defaults: kind.Profile.Defaults, Warnings: problems}, nil
}
