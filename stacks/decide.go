package stacks

import (
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
	"github.com/azkube/azkube/internal/stackfile"
	"github.com/azkube/azkube/stacks/internal/state"
)

// plan is a decision that has been stored, with all that the builders read. None of them changes it.
type plan struct {
	change.Decision
	cluster      *spec.Cluster
	kind         distro.Kind
	distribution distro.Distribution
	needs        distro.Needs
	// last is nil until an update has succeeded.
	last *change.Record
	// existing holds what the lookups found. The resources that the stack makes add the rest.
	existing   distro.Provisioned
	publicKeys []string
}

// decide refuses, or else stores and reports what the update does.
func decide(s scope) (plan, error) {
	stack, err := readStack(s)
	if err != nil {
		return plan{}, err
	}
	loaded, err := stack.Load()
	if err != nil {
		return plan{}, err
	}
	existing, warnings, err := lookUpExisting(s.ctx, loaded.Cluster)
	if err != nil {
		return plan{}, err
	}
	approval, err := change.NewApproval(loaded.Cluster, existing.SubscriptionID)
	if err != nil {
		return plan{}, err
	}
	if err := s.request.Approval.CheckConfig(approval); err != nil {
		return plan{}, err
	}
	// A distribution that needs its state drops some of its secrets later.
	protect := loaded.Cluster.Protect && !loaded.Kind.NeedsState
	stack.Secrets = state.Secrets{Store: s.store, RenewAdmin: s.request.RenewAdmin, Protect: protect}
	stack.Subscription = existing.SubscriptionID
	loaded, input, err := stack.Open(loaded)
	if err != nil {
		return plan{}, err
	}
	input.Request, input.Stored.Slots = s.request.Request, s.request.Slots
	if input.Existing, err = lookUpMachines(s, input, existing.SubscriptionID); err != nil {
		return plan{}, err
	}
	decision, err := commit(s, input)
	if err != nil {
		return plan{}, err
	}
	decision.Warnings = slices.Concat(loaded.Warnings, warnings, decision.Warnings)
	approval.DataDeleted = append([]string{}, decision.Plan.DataDeleted...)
	if err := begin(s, run.Report{Decision: decision, Cluster: loaded.Cluster, Approval: approval}); err != nil {
		return plan{}, err
	}

	p := plan{Decision: decision, cluster: loaded.Cluster, kind: loaded.Kind, last: stack.Last, existing: existing}
	if p.distribution, err = p.kind.New(stack.Setup(p.cluster, input.Stored)); err != nil {
		return plan{}, err
	}
	p.needs = p.distribution.Needs()
	p.publicKeys, err = chooseKeys(s.store, p.cluster)
	return p, err
}

func readStack(s scope) (stack catalog.Stack, err error) {
	values := map[string]string{}
	for _, key := range spec.Keys() {
		if value, set := s.ctx.GetConfig(key); set {
			values[key] = value
		}
	}
	stack = catalog.Stack{
		Keep: s.store.Keep, Suffix: s.store.Suffix,
		Now: s.request.Now, Simulated: s.request.Simulated, BootstrapComplete: s.request.BootstrapComplete,
	}
	if stack.Source, err = stackfile.ForProgram(s.request.Dir, s.ctx.Stack(), values); err != nil {
		return stack, err
	}
	stack.Last, err = s.store.LastRecord()
	return stack, err
}

// commit decides twice. Reading a slot would store it, so under plain pulumi the decision that may refuse
// goes without the slots, which only name the masters.
func commit(s scope, input change.Input) (change.Decision, error) {
	draft, err := change.Decide(input)
	if err == nil {
		err = s.request.Approval.CheckDeletions(draft.Plan)
	}
	if err != nil {
		return draft, err
	}
	if input.Stored.Slots, err = s.store.Commit(draft); err != nil {
		return draft, err
	}
	return change.Decide(input)
}

// begin says what the update does, before its first write to Azure.
func begin(s scope, report run.Report) error {
	if s.request.Begin != nil {
		return s.request.Begin(report)
	}
	for _, warning := range report.Warnings {
		if err := s.ctx.Log.Warn(warning.String(), nil); err != nil {
			return err
		}
	}
	if lines := slices.Concat(report.Lines(), report.Plan.Notices); len(lines) > 0 {
		return s.ctx.Log.Info(strings.Join(lines, "\n"), nil)
	}
	return nil
}
