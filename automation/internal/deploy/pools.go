package deploy

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/automation/internal/pools"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
)

const (
	scaleSetType = engine.AzurePrefix + "compute:VirtualMachineScaleSet"
	// instanceType marks the steps that azkube takes beside the engine.
	instanceType = scaleSetType + "VM"
)

// hasAPI is false where the kubeconfig's endpoint is made up, and must not be dialled.
func (s *Stack) hasAPI() bool {
	return s.options.API != nil || !s.Simulated() || s.simulator.RunsKubernetes()
}

func (s *Stack) kubernetes(outputs run.Outputs, drainTimeout time.Duration) (cluster *pools.Cluster, err error) {
	config := s.options.API
	if config == nil {
		if config, err = clientcmd.RESTConfigFromKubeConfig([]byte(outputs.Kubeconfig)); err != nil {
			return nil, fmt.Errorf("reading the cluster's kubeconfig: %w", err)
		}
	}
	return pools.NewCluster(config, pools.Policy{Timeout: drainTimeout})
}

// operator is made only once there is work for it, since it needs a way to the API.
func (s *Stack) operator(ctx context.Context, cluster *spec.Cluster) (pools.Operator, error) {
	limit := time.Duration(cluster.Timeouts.Update)
	operator := pools.Operator{Nodes: pools.NoHosts{}, ReadyTimeout: min(15*time.Minute, limit), Say: s.Logf}
	outputs, err := s.Outputs()
	if err == nil {
		operator.Azure, err = s.azure(ctx)
	}
	if err != nil {
		return operator, err
	}
	operator.BalancerID = serviceBalancerID(cluster, outputs)
	if !s.hasAPI() {
		s.Logf("Skipped draining and waiting for nodes: the simulated machines run no Kubernetes.")
		return operator, nil
	}
	// As long as the gates give a single VM.
	api, err := s.kubernetes(outputs, min(10*time.Minute, limit/4))
	if err != nil {
		return operator, err
	}
	switch err := api.Reach(ctx); {
	case err == nil:
		operator.Nodes = api
	case cluster.AllowUndrainedRemoval && ctx.Err() == nil:
		s.Warn(fmt.Sprintf("nodes go without a drain, as azkube:allowUndrainedRemoval permits: %v", err))
	default:
		return operator, fmt.Errorf("a scale set's nodes are drained through the Kubernetes API: run azkube where it answers, "+
			"or after its certificate has expired run `azkube certs renew`, or set azkube:allowUndrainedRemoval: %w", err)
	}
	return operator, nil
}

// serviceBalancerID follows the cloud controller's configuration: a load balancer must be in its network's subscription.
func serviceBalancerID(cluster *spec.Cluster, outputs run.Outputs) string {
	subscription, group := outputs.SubscriptionID, outputs.ResourceGroup
	subnet := spec.ID(cluster.Network.Existing.NodesSubnetID)
	if subnet != "" && !strings.EqualFold(subnet.Subscription(), subscription) {
		subscription, group = subnet.Subscription(), subnet.Group()
	}
	const id = "/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/loadBalancers/%s"
	return fmt.Sprintf(id, subscription, group, cluster.Name)
}

// scaleSets are those that azkube drains, with the revision of the last update and the size now wanted.
func (s *Stack) scaleSets(cluster *spec.Cluster) (sets []pools.ScaleSet) {
	outputs, _ := s.Outputs() // A new stack has no pools.
	for _, name := range cluster.PoolNames() {
		if last, pool := outputs.Pools[name], cluster.Pools[name]; outputs.Record.Managed && last.ID != "" && pool.Kind == spec.ScaleSet {
			sets = append(sets, pools.ScaleSet{Pool: name, ID: last.ID, Revision: last.Revision, Size: pool.Largest(), Autoscales: pool.Autoscales()})
		}
	}
	return sets
}

func (s *Stack) shrinking(cluster *spec.Cluster) []pools.ScaleSet {
	outputs, _ := s.Outputs()
	return slices.DeleteFunc(s.scaleSets(cluster), func(set pools.ScaleSet) bool {
		return !change.Shrinks(outputs.Record.Pools[set.Pool], change.Pool{Count: set.Size, Autoscales: set.Autoscales})
	})
}

// neverJoined returns a step for each instance that never became a node. It goes by the state, since a
// first update that failed has no outputs.
func (s *Stack) neverJoined(ctx context.Context, cluster *spec.Cluster) (steps []engine.Step, err error) {
	for _, resource := range s.State.Resources {
		if resource.Type != scaleSetType || cluster.Distribution != "kubeadm" {
			continue
		}
		client, err := s.azure(ctx)
		if err != nil {
			return nil, err
		}
		numbers, err := pools.NeverJoined(ctx, client, string(resource.ID))
		if err != nil && !azure.IsNotFound(err) {
			return nil, err
		}
		for _, number := range numbers {
			steps = append(steps, engine.Step{Op: "delete", Type: instanceType, Name: path.Base(string(resource.ID)) + "_" + number})
		}
	}
	return steps, nil
}

// poolsNeedPreparing reports whether instances go before the engine runs. Only a preview can then tell
// in time that the program refuses the update.
func (s *Stack) poolsNeedPreparing(ctx context.Context, cluster *spec.Cluster) (bool, error) {
	steps, err := s.neverJoined(ctx, cluster)
	return len(steps)+len(s.shrinking(cluster)) > 0, err
}

// previewPools adds what the engine cannot see: failed instances, and the rest of a roll.
func (s *Stack) previewPools(ctx context.Context, cluster *spec.Cluster, preview *Result) error {
	steps, err := s.neverJoined(ctx, cluster)
	if err != nil {
		return err
	}
	preview.add(steps...)
	for _, set := range s.scaleSets(cluster) {
		roll := change.PoolChange{Pool: set.Pool, Kind: spec.ScaleSet, Action: change.Roll, From: cluster.Pools[set.Pool].Count, To: cluster.Pools[set.Pool].Count}
		if slices.ContainsFunc(preview.Cluster.Pools, func(p change.PoolChange) bool { return p.Pool == roll.Pool && p.Action == roll.Action }) {
			continue
		}
		nodes, err := s.outdated(ctx, set)
		if err != nil {
			return err
		}
		if len(nodes) > 0 {
			plan := preview.Cluster
			plan.Pools, plan.Drains = append(plan.Pools, roll), append(plan.Drains, nodes...)
			plan.DataDeleted = append(plan.DataDeleted, fmt.Sprintf("the disks of %d instances of %s", len(nodes), path.Base(set.ID)))
			preview.add(replacements(nodes)...)
		}
	}
	return nil
}

func (s *Stack) outdated(ctx context.Context, set pools.ScaleSet) ([]string, error) {
	client, err := s.azure(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := pools.Outdated(ctx, client, set)
	if azure.IsNotFound(err) {
		return nil, nil // The engine makes it again.
	}
	return nodes, err
}

func replacements(nodes []string) (steps []engine.Step) {
	for _, node := range nodes {
		steps = append(steps, engine.Step{Op: "replace", Type: instanceType, Name: node})
	}
	return steps
}

func (r *Result) add(steps ...engine.Step) {
	for _, step := range steps {
		r.Steps = append(r.Steps, step)
		r.Counts[step.Op]++
	}
}

// failedInstances are the deletions that previewPools added.
func failedInstances(preview Result) []engine.Step {
	return slices.DeleteFunc(slices.Clone(preview.Steps), func(step engine.Step) bool { return step.Type != instanceType || step.Op != "delete" })
}

// preparePools deletes the failed instances that the preview showed, and drains those that a lower count
// takes away, which Azure would otherwise choose itself.
func (s *Stack) preparePools(ctx context.Context, cluster *spec.Cluster, preview Result) error {
	failed, shrinking := failedInstances(preview), s.shrinking(cluster)
	if len(failed)+len(shrinking) == 0 {
		return nil
	}
	if err := s.CheckLock(ctx); err != nil {
		return err
	}
	client, err := s.azure(ctx)
	if err != nil {
		return err
	}
	for _, resource := range s.State.Resources {
		var numbers []string
		for _, step := range failed {
			if number, own := strings.CutPrefix(step.Name, path.Base(string(resource.ID))+"_"); own && resource.Type == scaleSetType {
				numbers = append(numbers, number)
			}
		}
		if numbers != nil {
			s.Logf("Deleting the instances of %s that never joined: %s", resource.URN.Name(), strings.Join(numbers, ", "))
			if err := client.DeleteInstances(ctx, string(resource.ID), numbers); err != nil {
				return err
			}
		}
	}
	if len(shrinking) == 0 {
		return nil
	}
	operator, err := s.operator(ctx, cluster)
	if err != nil {
		return err
	}
	return operator.Shrink(ctx, shrinking...)
}

// rollPools follows the engine, which has only changed the scale sets' models.
func (s *Stack) rollPools(ctx context.Context, cluster *spec.Cluster, preview Result, result *Result) error {
	result.add(failedInstances(preview)...)
	for _, set := range s.scaleSets(cluster) {
		nodes, err := s.outdated(ctx, set)
		if err != nil {
			return err
		} else if len(nodes) == 0 {
			continue
		}
		operator, err := s.operator(ctx, cluster)
		if err != nil {
			return fmt.Errorf("pool %s is not rolled yet: %w", set.Pool, err)
		}
		if err := operator.Roll(ctx, set); err != nil {
			return err
		}
		result.add(replacements(nodes)...)
	}
	return nil
}
