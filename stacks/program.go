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

	"github.com/azkube/azkube/internal/run"
	"github.com/azkube/azkube/stacks/internal/state"
)

// Program deploys the stack's cluster.
func Program(ctx *pulumi.Context) error {
	return Run(ctx, run.Request{Simulated: os.Getenv(run.SimulatedVariable) == "true"})
}

// Run is Program for the azkube binary, which knows more than the configuration says.
func Run(ctx *pulumi.Context, request run.Request) error {
	s, err := newScope(ctx, request)
	if err != nil {
		return err
	}
	// Whatever refuses an update comes before the first Azure resource.
	plan, err := decide(s)
	if err != nil {
		return err
	}
	group, err := newGroup(s, plan)
	if err != nil {
		return err
	}
	base, err := newFoundation(group, plan)
	if err != nil {
		return err
	}
	provisioned, err := awaitProvisioned(s, plan, base)
	if err != nil {
		return err
	}
	machines, err := newMachines(site{group, plan, base, provisioned})
	if err != nil {
		return err
	}
	if err := newSentinel(group, plan); err != nil {
		return err
	}
	return export(s, plan, base, provisioned, machines)
}

// scope is one run of the program.
type scope struct {
	ctx     *pulumi.Context
	request run.Request
	store   *state.Store
	custom  *[]pulumi.Resource
}

func newScope(ctx *pulumi.Context, request run.Request) (scope, error) {
	request.Dir = cmp.Or(request.Dir, ctx.RootDirectory())
	if request.Now.IsZero() {
		request.Now = time.Now()
	}
	s := scope{ctx: ctx, request: request, store: state.New(ctx), custom: new([]pulumi.Resource)}
	return s, ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if _, custom := args.Resource.(pulumi.CustomResource); custom {
			*s.custom = append(*s.custom, args.Resource)
		}
		return nil
	})
}

// registered lists every resource so far. DependsOn a component would miss the children whose
// registration has not begun.
func (s scope) registered() []pulumi.Resource { return slices.Clone(*s.custom) }

var errStepFailed = errors.New("a step failed, so the update stops before it deletes anything")
