// Package stacks is the Pulumi program that builds a cluster from a stack's configuration. The plain
// CLI and the azkube binary both run it, so every safeguard here holds under either.
package stacks

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/components"
	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/internal/native"
	"github.com/azkube/azkube/internal/run"
)

// Program deploys the stack's cluster.
func Program(ctx *pulumi.Context) error {
	return Run(ctx, run.Request{Simulated: os.Getenv(run.SimulatedVariable) == "true"})
}

// Run is Program for the azkube binary, which knows more than the stack file says.
func Run(ctx *pulumi.Context, request run.Request) error {
	request.Dir = cmp.Or(request.Dir, ctx.RootDirectory())
	if request.Now.IsZero() {
		request.Now = time.Now()
	}
	b := &build{ctx: ctx, request: request, memory: &memory{ctx: ctx}}
	// DependsOn a component misses the children whose registration has not begun, so they are listed here.
	err := ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if _, custom := args.Resource.(pulumi.CustomResource); custom {
			b.all = append(b.all, args.Resource)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		// Whatever refuses an update comes before the first Azure resource.
		b.configure, b.lookUpBorrowed, b.chooseDistribution, b.checkChange, b.nameMasters, b.chooseKeys,
		b.addGroup, b.addIdentities, b.addNetwork, b.addEndpoint, b.addImage, b.awaitProvisioned, b.report,
		b.addMasters, b.addBootstrapNode, b.addJumpHost, b.addPools, b.addLastGate, b.addSentinel, b.export,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// build is one run of the program. Each part is filled by the steps of the file that declares it.
type build struct {
	ctx     *pulumi.Context
	request run.Request
	memory  *memory

	catalog.Loaded
	history      distro.History
	distribution distro.Distribution
	needs        distro.Needs
	// last is nil until an update has succeeded.
	last *change.Record
	next change.Record
	// rebuilt names the master that this update replaces on request.
	rebuilt string
	slots   []slot

	foundation
	endpoint
	machines
	provisioned distro.Provisioned
	// guessed is set in a preview whose provisioned values are partly made up, for resources that do not exist yet.
	guessed bool

	placement components.Placement
	// inGroup are the options of everything in the resource group.
	inGroup []pulumi.ResourceOption
	// beforeMachines must be in place before any machine starts. all is every resource so far.
	beforeMachines, all []pulumi.Resource
}

// addSentinel makes the one resource that depends on all others, so a destroy deletes it first. If
// protect or an Azure lock refuses that, nothing else has left the state. Without it the engine would
// drop the group's contents and the cluster's keys, and only then find that the group must stay.
func (b *build) addSentinel() error {
	place := native.Place{Group: b.placement.ResourceGroup, Location: b.Cluster.Location, Tags: b.placement.Tags}
	sentinel, err := native.NewSentinel(b.ctx, b.needs.Names.Sentinel, place, pulumi.DependsOn(slices.Clone(b.all)), pulumi.Protect(b.Cluster.Protect))
	if err != nil {
		return err
	}
	// With --continue-on-error the engine would go on to delete the machines that were to be replaced,
	// and to record the update as done, unless the program itself fails.
	if _, known, err := await(b.ctx, sentinel.Reached); err != nil || known || b.ctx.DryRun() {
		return err
	}
	return errStepFailed
}

var errStepFailed = errors.New("a step failed, so the update stops before it deletes anything")

// tags is nil when there are none, as a refresh would find it.
func (b *build) tags() pulumi.StringMapInput {
	if len(b.placement.Tags) == 0 {
		return nil
	}
	return pulumi.ToStringMap(b.placement.Tags)
}
