package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Destroy deletes what the state holds. It does not run the program, so it needs no valid configuration.
// After a failure the state holds all that Azure still has, and the keys.
func (s *Stack) Destroy(ctx context.Context) (Changes, error) {
	// With a program, the engine looks for no language plugin.
	stack, err := s.prepare(ctx, func(*pulumi.Context) error { return errors.New("a destroy runs no program") })
	if err != nil {
		return NoChanges(), err
	}
	before := s.State
	saved, err := s.Run(ctx, "stack", "export")
	if err != nil {
		return NoChanges(), err
	}
	events := s.record(false, before.Resources...)
	_, err = stack.Destroy(ctx, optdestroy.Refresh(), optdestroy.RunProgram(false),
		optdestroy.Parallel(parallel), optdestroy.EventStreams(events.events))
	changes, err := s.conclude(ctx, events, err)
	if err == nil || !events.dropped || len(s.State.Azure()) == 0 {
		return changes, err
	}
	if failed := s.restore(context.WithoutCancel(ctx), saved); failed != nil {
		return changes, errors.Join(err, fmt.Errorf("putting what remains back into the state: %w", failed))
	}
	return deletedSince(before, s.State), err
}

// restore undoes what a failed destroy did to the state. The engine drops a group's contents before it
// asks Azure to delete the group, and the keys as soon as nothing depends on them.
func (s *Stack) restore(ctx context.Context, saved string) error {
	if err := s.importState(ctx, []byte(saved)); err != nil {
		return err
	}
	_, err := s.Run(ctx, "refresh", "--yes", "--skip-preview", fmt.Sprint("--parallel=", parallel))
	return errors.Join(err, s.Reload(ctx))
}

func deletedSince(before, after State) Changes {
	changes := NoChanges()
	for _, old := range before.Azure() {
		if !slices.ContainsFunc(after.Resources, func(kept apitype.ResourceV3) bool { return kept.ID == old.ID }) {
			changes.Steps = append(changes.Steps, Step{Op: "delete", Type: string(old.Type), Name: old.URN.Name()})
			changes.Counts["delete"]++
		}
	}
	return changes
}
