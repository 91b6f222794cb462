package deploy

import (
	"cmp"
	"context"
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

// Destroy deletes all that the stack made, and nothing that it borrowed. Confirm may be nil; it is shown
// what will go, and stops the destroy by returning an error.
func (s *Stack) Destroy(ctx context.Context, confirm func(Result) error) (Result, error) {
	result := s.newResult("destroy")
	if len(s.State.Resources)+len(s.State.PendingOperations) == 0 {
		s.Logf("Stack %s holds nothing.", s.Name)
		return result, nil
	}
	if err := s.refuseForeign(); err != nil {
		return result, err
	}
	for _, refuse := range []func(context.Context) error{s.refuseProtected, s.refusePending, s.refuseLocked} {
		if err := refuse(ctx); err != nil {
			return result, err
		}
	}
	plan := s.destroyPlan()
	if confirm != nil {
		if err := confirm(plan); err != nil {
			return result, err
		}
	}
	// Read first: a destroy takes the outputs with it.
	outputs, _ := s.Outputs() // Without them no Service was ever made.
	borrowsGroup := s.State.Find(groupType, "").ID == ""
	if outputs.Kubeconfig != "" && (borrowsGroup || s.State.Find(networkType, "").ID == "") {
		if err := s.removeServices(ctx, outputs); err != nil {
			return result, err
		}
	}
	changes, err := s.Stack.Destroy(ctx)
	result.Cluster, result.Changes, result.Outputs = plan.Cluster, changes, s.OutputValues(false)
	if borrowsGroup && outputs.ResourceGroup != "" && ctx.Err() == nil {
		result.Leftovers = s.leftovers(ctx, outputs)
	}
	return result, err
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

func (s *Stack) leftovers(ctx context.Context, outputs run.Outputs) (found []azure.Resource) {
	source, _ := s.project.Source(s.Name) // refuseProtected has read it.
	cluster, _ := spec.Decode(source)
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

func (s *Stack) refuseProtected(context.Context) error {
	source, err := s.project.Source(s.Name)
	if err != nil {
		return err
	}
	// Other mistakes in the file must not keep a cluster alive.
	cluster, _ := spec.Decode(source)
	if cluster.Protect || slices.ContainsFunc(s.State.Resources, func(r apitype.ResourceV3) bool { return r.Protect }) {
		return engine.Unsafef("stack %s is protected: set azkube:protect to false, run `azkube up`, then destroy", s.Name)
	}
	return nil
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
