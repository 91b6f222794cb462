package stacks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
	"github.com/azkube/azkube/internal/stackfile"
)

// configure loads the configuration with the stack's own defaults, and holds it to what is fixed for life.
func (b *build) configure() error {
	values := map[string]string{}
	for _, key := range spec.Keys() {
		if value, set := b.ctx.GetConfig(key); set {
			values[key] = value
		}
	}
	source, err := stackfile.ForProgram(b.request.Dir, b.ctx.Stack(), values)
	if err != nil {
		return err
	}
	if b.last, err = b.memory.lastRecord(); err != nil {
		return err
	}
	b.history = b.last.History(b.request.Now, b.request.Simulated)
	b.history.BootstrapComplete = b.history.BootstrapComplete || b.request.BootstrapComplete
	if b.Loaded, err = catalog.LoadAfter(source, b.history, b.last); err != nil {
		return err
	}

	client, err := authorization.GetClientConfig(b.ctx)
	if err != nil {
		return fmt.Errorf("signing in to Azure (run `az login`, or set the ARM_ variables): %w", err)
	}
	b.provisioned.TenantID, b.provisioned.SubscriptionID = client.TenantId, client.SubscriptionId
	if problems := b.Cluster.CheckSubscription(client.SubscriptionId); problems != nil {
		return &spec.InvalidError{Problems: problems}
	}
	wanted := change.FixedForLife(b.Cluster, client.SubscriptionId)
	stored, err := remember(b.memory, "fixed-for-life", wanted, false)
	if err != nil {
		return err
	}
	if problems := change.CheckFixed(stored, wanted, b.last != nil); problems != nil {
		return &spec.UnsafeError{Problems: problems}
	}

	// They differ if another release of azkube began the first update.
	defaults, err := remember(b.memory, "defaults", b.Defaults, false)
	if err == nil && defaults != b.Defaults {
		b.Loaded, err = catalog.Load(source, b.history, &defaults)
	}
	return err
}

func (b *build) chooseDistribution() error {
	suffix, err := b.memory.suffix()
	if err != nil {
		return err
	}
	if settings := b.Cluster.OpenShift; settings.AssetsDir != "" {
		// A Stash holds even if the update fails half-way through removing the bootstrap node.
		complete := b.history.BootstrapComplete || settings.BootstrapComplete
		if b.history.BootstrapComplete, err = remember(b.memory, "bootstrap-complete", complete, complete); err != nil {
			return err
		}
	}
	// A distribution with a bootstrap node drops some of its secrets later.
	secrets := &secrets{memory: b.memory, renewAdmin: b.request.RenewAdmin, protect: b.Cluster.Protect && !b.Kind.NeedsState}
	if b.distribution, err = b.Kind.New(distro.Setup{Cluster: b.Cluster, Suffix: suffix, Secrets: secrets, History: b.history}); err != nil {
		return err
	}
	b.needs = b.distribution.Needs()
	return nil
}

func (b *build) managed() (distro.Managed, bool) {
	managed, is := b.distribution.(distro.Managed)
	return managed, is
}

func (b *build) checkChange() error {
	_, managed := b.managed()
	b.next = change.NewRecord(b.Cluster, b.needs, managed)
	b.next.Defaults, b.next.BootstrapComplete = b.Defaults, b.history.BootstrapComplete
	if address := cmp.Or(b.Cluster.OpenShift.IngressIP, b.request.IngressIP); address.IsValid() {
		b.next.IngressIP = address.String()
	} else if b.last != nil {
		b.next.IngressIP = b.last.IngressIP
	}
	if err := b.chooseReplacement(); err != nil || b.last == nil {
		return err
	}
	problems := change.Check(*b.last, b.next, change.Consent{
		Replace: b.rebuilt, Unfinished: b.request.Unfinished, Drained: b.request.Drained,
		Undrained: b.Cluster.AllowUndrainedRemoval, BeforeRemoval: b.needs.BeforeRemoval,
	})
	if errs := problems.Errors(); len(errs) > 0 {
		return &spec.UnsafeError{Problems: errs}
	}
	b.Warnings = append(b.Warnings, problems...)
	return nil
}

// report says what the update means for the cluster, before any machine changes.
func (b *build) report() error {
	b.next.Endpoint = b.provisioned.API.Endpoint
	report := run.Report{Cluster: b.Cluster, Plan: change.Describe(b.last, b.next, b.rebuilt), Warnings: b.Warnings}
	if b.request.Report != nil {
		b.request.Report(report)
		return nil
	}
	for _, warning := range report.Warnings {
		if err := b.ctx.Log.Warn(warning.String(), nil); err != nil {
			return err
		}
	}
	if lines := report.Plan.Lines(); lines != nil {
		return b.ctx.Log.Info(strings.Join(lines, "\n"), nil)
	}
	return nil
}
