package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/automation/internal/pools"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
)

const (
	groupType   = engine.AzurePrefix + "resources:ResourceGroup"
	networkType = engine.AzurePrefix + "network:VirtualNetwork"
)

// DestroyOptions are all optional.
type DestroyOptions struct {
	// Confirm is shown what will go, and stops the destroy by returning an error.
	Confirm func(Result) error
	// IgnoreConfigErrors goes on though some settings cannot be read. Protection that can be read still holds.
	IgnoreConfigErrors bool
}

// Destroy deletes all that the stack made, and none of the existing resources that it uses.
func (s *Stack) Destroy(ctx context.Context, options DestroyOptions) (Result, error) {
	result := s.newResult("destroy")
	cluster, err := s.readForDestroy(ctx, options.IgnoreConfigErrors)
	if err != nil {
		return result, err
	}
	if len(s.State.Resources)+len(s.State.PendingOperations) == 0 {
		if err = s.refuseLostState(ctx); err == nil {
			s.Logf("Stack %s holds nothing.", s.Name)
		}
		return result, err
	}
	if err := s.refuseDestroy(ctx, cluster); err != nil {
		return result, err
	}
	plan := s.destroyPlan()
	if err := s.confirmDestroy(ctx, plan, options.Confirm); err != nil {
		return result, err
	}
	// Read first: a destroy takes the outputs with it.
	outputs, _ := s.Outputs() // Without them no Service was ever made.
	existingGroup := s.State.Find(groupType, "").ID == ""
	if outputs.Kubeconfig != "" && (existingGroup || s.State.Find(networkType, "").ID == "") {
		if err := s.removeServices(ctx, outputs); err != nil {
			return result, err
		}
	}
	changes, err := s.Stack.Destroy(ctx)
	result.Cluster, result.Changes, result.Outputs = plan.Cluster, changes, s.OutputValues(false)
	if err != nil {
		return result, s.explainRemains(err)
	}
	if existingGroup && outputs.ResourceGroup != "" {
		result.Leftovers = s.leftovers(ctx, outputs, cluster)
	}
	if len(plan.Steps) == 0 {
		// An update after the state was lost leaves such a state, with keys and nothing of Azure's.
		if err := s.refuseLostState(ctx); errors.Is(err, engine.ErrUnsafe) {
			s.Warn(strings.TrimPrefix(err.Error(), engine.ErrUnsafe.Error()+": "))
		}
	}
	return result, nil
}

// readForDestroy refuses what cannot be decoded, which may be a mistyped protect. A setting that can be
// read and is merely wrong must not keep a cluster alive.
func (s *Stack) readForDestroy(ctx context.Context, ignoreErrors bool) (*spec.Cluster, error) {
	source, err := s.sourceWithoutCreating(ctx)
	if err != nil {
		return nil, err
	}
	cluster, problems := spec.Decode(source)
	if problems = problems.Errors(); len(problems) == 0 || ignoreErrors {
		return cluster, nil
	}
	return nil, engine.Invalidf("%w\nWhat cannot be read may be meant to protect the cluster. "+
		"Correct it, or run `azkube destroy --ignore-config-errors`", &spec.InvalidError{Problems: problems})
}

// sourceWithoutCreating leaves out the environments of a stack that the backend lacks, since opening
// them would create it.
func (s *Stack) sourceWithoutCreating(ctx context.Context) (spec.Source, error) {
	if !s.State.Exists {
		return s.project.Source(s.Name)
	}
	return s.Source(ctx)
}

func (s *Stack) refuseDestroy(ctx context.Context, cluster *spec.Cluster) error {
	if err := s.refuseForeign(); err != nil {
		return err
	}
	if cluster.Protect || slices.ContainsFunc(s.State.Resources, func(r apitype.ResourceV3) bool { return r.Protect }) {
		return engine.Unsafef("stack %s is protected: set azkube:protect to false, run `azkube up`, then destroy", s.Name)
	}
	if err := s.refusePendingCreates(ctx); err != nil {
		return err
	}
	return s.refuseLocked(ctx)
}

// confirmDestroy says what will be lost before anything is, and holds the answer to what was shown.
func (s *Stack) confirmDestroy(ctx context.Context, plan Result, confirm func(Result) error) error {
	if confirm == nil {
		s.Logf("%s", strings.Join(plan.Cluster.Lines(), "\n"))
		return nil
	}
	shown := s.State.Digest()
	if err := confirm(plan); err != nil {
		return err
	}
	if err := s.Reload(ctx); err != nil {
		return err
	}
	if s.State.Digest() != shown {
		return engine.Unsafef("another run has changed the stack meanwhile: run `azkube destroy` again")
	}
	return nil
}

// explainRemains adds to a destroy's failure what still exists, and the two ways on.
func (s *Stack) explainRemains(err error) error {
	var remains []string
	for _, resource := range s.State.Azure() {
		remains = append(remains, engine.Step{Type: string(resource.Type), Name: resource.URN.Name()}.Resource())
	}
	if remains == nil || errors.Is(err, engine.ErrLocked) || errors.Is(err, engine.ErrInvalid) {
		return err
	}
	slices.Sort(remains)
	return fmt.Errorf("%w\nThese remain in Azure, and in the state:\n  %s\n"+
		"Remove the cause and run `azkube destroy` again. To keep the cluster, see what `azkube preview` would repair",
		err, strings.Join(remains, "\n  "))
}

// removeServices does not let a dead cluster keep itself alive: short of a lock, it only warns.
func (s *Stack) removeServices(ctx context.Context, outputs run.Outputs) error {
	if err := s.CheckLock(ctx); err != nil {
		return err
	}
	if !s.hasAPI() {
		s.Logf("Skipped removing LoadBalancer Services: the simulated machines run no Kubernetes.")
		return nil
	}
	cluster, err := s.kubernetes(outputs, pools.Policy{})
	if err == nil {
		var removed []string
		if removed, err = cluster.RemoveLoadBalancers(ctx, 10*time.Minute); len(removed) > 0 {
			s.Logf("Deleted the LoadBalancer Services %s", strings.Join(removed, ", "))
		}
	}
	if err != nil && ctx.Err() == nil {
		s.Warn(fmt.Sprintf("the load balancers of the cluster's Services may stay behind: %v", err))
	}
	return ctx.Err()
}

func (s *Stack) leftovers(ctx context.Context, outputs run.Outputs, cluster *spec.Cluster) (found []azure.Resource) {
	client, err := s.azure(ctx)
	if err == nil {
		found, err = pools.Leftovers(ctx, client, client.GroupID(outputs.ResourceGroup), cmp.Or(outputs.Record.ClusterID, cluster.Name, s.Name))
	}
	if err != nil {
		s.Warn(fmt.Sprintf("what the cluster left in %s is unknown: %v", outputs.ResourceGroup, err))
	}
	for _, resource := range found {
		s.Warn("Kubernetes made this, and it stays: " + resource.ID)
	}
	return found
}

func (s *Stack) destroyPlan() Result {
	plan := s.newResult("preview")
	for _, resource := range s.State.Azure() {
		plan.Steps = append(plan.Steps, engine.Step{Op: "delete", Type: string(resource.Type), Name: resource.URN.Name()})
	}
	plan.Counts["delete"] = len(plan.Steps)
	plan.Cluster = &change.Plan{DataDeleted: []string{"etcd and every machine's disks", "the cluster's keys"}}
	if group := s.State.Find(groupType, ""); group.ID != "" {
		plan.Cluster.DataDeleted = append(plan.Cluster.DataDeleted,
			"everything else in resource group "+spec.ID(group.ID).Group()+", persistent volumes included")
	}
	return plan
}

// refuseLocked also finds a lock on a single resource, which would stop the group's delete only after
// the engine has dropped the group's contents from the state.
func (s *Stack) refuseLocked(ctx context.Context) error {
	group := s.State.Find(groupType, "")
	if group.ID == "" {
		return nil
	}
	client, err := s.azure(ctx)
	if err != nil {
		return err
	}
	locks, err := client.Locks(ctx, string(group.ID))
	if err != nil {
		return err
	}
	if len(locks) > 0 {
		return engine.Unsafef("the Azure lock %s on %s forbids deleting the cluster: remove it first", locks[0].Name, locks[0].Scope)
	}
	return nil
}
