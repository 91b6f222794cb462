package deploy

import (
	"context"
	"strings"

	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/automation/internal/preflight"
	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
)

// Preflight asks whether the subscription can take the next update. A failed check is also an error.
func (s *Stack) Preflight(ctx context.Context) (preflight.Report, error) {
	loaded, err := s.Load()
	if err != nil {
		return nil, err
	}
	report := s.preflight(ctx, loaded, "")
	if failed := report.With(preflight.Failed); len(failed) > 0 {
		return report, engine.Unsafef("%d of the checks failed", len(failed))
	}
	return report, ctx.Err()
}

func (s *Stack) requirePreflight(ctx context.Context, loaded catalog.Loaded, replace string) error {
	s.Logf("Checking the subscription")
	report := s.preflight(ctx, loaded, replace)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, check := range report.With(preflight.Warning, preflight.Unknown) {
		s.Logf("  %s", check)
	}
	var lines []string
	for _, check := range report.With(preflight.Failed) {
		lines = append(lines, check.String())
	}
	if lines != nil {
		return engine.Unsafef("Azure would stop this update half-way (`azkube up --skip-preflight` tries anyway):\n  %s", strings.Join(lines, "\n  "))
	}
	return nil
}

func (s *Stack) preflight(ctx context.Context, loaded catalog.Loaded, replace string) preflight.Report {
	client, err := s.azure(ctx)
	report := preflight.Report{preflight.Credentials(ctx, client, err)}
	if report[0].Result != preflight.Passed {
		return append(report, preflight.Skipped("not checked without a login")...)
	}
	update, err := s.foresee(loaded, replace)
	if err != nil {
		return append(report, preflight.Skipped(err.Error())...)
	}
	return append(report, preflight.Run(ctx, client, update)...)
}

// foresee outlines the update without the engine, whose preview needs the very rights that are in question.
func (s *Stack) foresee(loaded catalog.Loaded, replace string) (preflight.Update, error) {
	var last *change.Record
	if outputs, err := s.Outputs(); err == nil {
		last = &outputs.Record
	}
	distribution, err := loaded.Kind.Sample(loaded.Cluster, last.History(s.options.Now(), s.Simulated()))
	if err != nil {
		return preflight.Update{}, err
	}
	_, managed := distribution.(distro.Managed)
	needs := distribution.Needs()
	next := change.NewRecord(loaded.Cluster, needs, managed)
	// Only the program knows a successor's name. It is enough here that it differs.
	for slot := 0; last != nil && slot < min(len(last.Masters), len(next.Masters)); slot++ {
		if old := last.Masters[slot]; old.Shape == next.Masters[slot].Shape && old.Name != replace {
			next.Masters[slot] = old
		}
	}
	return preflight.Update{Cluster: loaded.Cluster, Needs: needs, Plan: change.Describe(last, next, "")}, nil
}
