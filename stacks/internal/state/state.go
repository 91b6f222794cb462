// Package state is what a cluster keeps in its stack's state. Outputs are saved only by a successful
// update, and a Stash at once. Registering a Stash is the only way to read it, and stores it if it is missing.
package state

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-random/sdk/v4/go/random"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/internal/native"
	"github.com/azkube/azkube/internal/run"
)

// Store registers each Stash once, however often it is asked for.
type Store struct {
	ctx  *pulumi.Context
	read map[string]string
}

// New registers nothing yet.
func New(ctx *pulumi.Context) *Store { return &Store{ctx: ctx, read: map[string]string{}} }

// LastRecord is nil until an update has succeeded.
func (s *Store) LastRecord() (*change.Record, error) {
	self, err := pulumi.NewStackReference(s.ctx, "previous", &pulumi.StackReferenceArgs{
		Name: pulumi.Sprintf("%s/%s/%s", s.ctx.Organization(), s.ctx.Project(), s.ctx.Stack()),
	})
	if err != nil {
		return nil, err
	}
	output, err := internals.UnsafeAwaitOutput(s.ctx.Context(), self.Outputs)
	if err != nil {
		return nil, fmt.Errorf("reading the stack's last outputs: %w", err)
	}
	outputs, _ := output.Value.(map[string]any)
	var last *change.Record
	err = run.Recode(outputs["record"], &last)
	return last, err
}

// Keep is a change.Keeper.
func (s *Store) Keep(name, fresh string) (string, error) {
	return s.once(name, pulumi.String(fresh), keepFirst())
}

// Suffix makes the cluster's global names unique. A first preview cannot know it.
func (s *Store) Suffix() (string, error) {
	id, err := random.NewRandomId(s.ctx, run.SuffixResource, &random.RandomIdArgs{ByteLength: pulumi.Int(4)})
	if err != nil {
		return "", err
	}
	suffix, known, err := native.Await(s.ctx, id.Hex)
	if !known && s.ctx.DryRun() {
		suffix = run.UnknownSuffix
	}
	return suffix, err
}

// Commit stores a decision that nothing has refused. It alone overwrites what the planner reads.
// It returns the slots as they are now stored.
func (s *Store) Commit(decision change.Decision) (slots map[int]string, err error) {
	if decision.Next.BootstrapComplete {
		if _, err := s.once(change.BootstrapName, pulumi.String("true"), overwrite()); err != nil {
			return nil, err
		}
	}
	if err := s.noteAddons(decision.Next.Addons); err != nil {
		return nil, err
	}
	slots = map[int]string{}
	for index, slot := range decision.Slots {
		mode := keepFirst()
		if slot.Overwrite {
			mode = overwrite()
		}
		if slots[index], err = s.once(change.SlotName(index), pulumi.String(slot.Text), mode); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

// noteAddons tells the next preview what this update may have installed, should it fail. A stack whose
// add-ons are all still those of the first release has nothing to note, and so shows no change.
func (s *Store) noteAddons(addons []distro.Addon) error {
	if !slices.ContainsFunc(addons, func(addon distro.Addon) bool { return !addon.Inferred }) {
		return nil
	}
	overwriting := func(name, fresh string) (string, error) { return s.once(name, pulumi.String(fresh), overwrite()) }
	_, err := change.Keep(overwriting, change.AddonsName, addons)
	return err
}

// keepFirst hides new inputs: a Stash keeps its first value anyway, but would show each as a change.
func keepFirst() pulumi.ResourceOption { return pulumi.IgnoreChanges([]string{"input"}) }

func overwrite() pulumi.ResourceOption { return pulumi.ReplaceOnChanges([]string{"input"}) }

// once is stash for a value that every run knows.
func (s *Store) once(name string, text pulumi.StringInput, opts ...pulumi.ResourceOption) (string, error) {
	if stored, read := s.read[name]; read {
		return stored, nil
	}
	stored, known, err := s.stash(name, text, opts...)
	if err == nil && !known {
		err = fmt.Errorf("the engine did not return %s", name)
	}
	s.read[name] = stored
	return stored, err
}

func (s *Store) stash(name string, text pulumi.StringInput, opts ...pulumi.ResourceOption) (stored string, known bool, err error) {
	stash, err := pulumi.NewStash(s.ctx, name, &pulumi.StashArgs{Input: text}, opts...)
	if err != nil {
		return "", false, err
	}
	return native.Await(s.ctx, stash.Output)
}
