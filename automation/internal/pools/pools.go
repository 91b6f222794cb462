// Package pools does what the engine cannot: it chooses which of a scale set's instances go, and
// drains them first. It keeps no state, so a run that stops is finished by the next.
package pools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/spec"
)

// ScaleSet is a pool and what it should be.
type ScaleSet struct {
	Pool, ID string
	// Revision begins the forceUpdateTag of the instances that need no roll.
	Revision string
	// Size is the count or, where the autoscaler owns that, its maximum.
	Size       int
	Autoscales bool
}

// Operator rolls and shrinks scale sets.
type Operator struct {
	Azure *azure.Client
	Nodes Nodes
	// BalancerID is where the cloud controller makes its public load balancer, if a Service needs one.
	BalancerID string
	// ReadyTimeout is how long new nodes may take to be Ready, once Azure has made them.
	ReadyTimeout time.Duration
	Say          func(format string, args ...any)
}

func (s ScaleSet) current(instance azure.Instance) bool {
	// A change of tags or of the join token makes a new model, but no reason to roll.
	return instance.LatestModel || slices.ContainsFunc(instance.UpdateTags, func(tag string) bool { return strings.HasPrefix(tag, s.Revision) })
}

// Outdated names the nodes that Roll would replace. It asks only Azure, so a settled pool needs no way
// to the Kubernetes API.
func Outdated(ctx context.Context, client *azure.Client, set ScaleSet) ([]string, error) {
	instances, err := client.InstancesOfOlderModels(ctx, set.ID)
	return nodeNames(slices.DeleteFunc(instances, set.current)), err
}

func (s ScaleSet) outdated(instances []azure.Instance) []azure.Instance {
	return slices.DeleteFunc(slices.Clone(instances), s.current)
}

// NeverJoined lists the numbers of the instances that never became nodes. Azure does not try them again,
// so every update would wait for them in vain.
func NeverJoined(ctx context.Context, client *azure.Client, scaleSetID string) (numbers []string, err error) {
	if failed, err := client.ScaleSetFailed(ctx, scaleSetID); err != nil || !failed {
		return nil, err
	}
	instances, err := client.Instances(ctx, scaleSetID)
	for _, instance := range instances {
		if instance.NeverJoined {
			numbers = append(numbers, instance.ID)
		}
	}
	return numbers, err
}

// Shrink brings scale sets down to their size. It deletes nothing until every node that goes is empty.
func (o Operator) Shrink(ctx context.Context, sets ...ScaleSet) error {
	var batches []batch
	for _, set := range sets {
		instances, err := o.Azure.Instances(ctx, set.ID)
		if err != nil {
			return err
		}
		if len(instances) <= set.Size {
			continue
		}
		states, err := o.Nodes.states(ctx, nodeNames(instances))
		if err != nil {
			return err
		}
		batches = append(batches, batch{set, set.choose(instances, nil, states, len(instances)-set.Size)})
	}
	return o.remove(ctx, batches...)
}

// Roll replaces the outdated instances, a surge at a time: the new nodes are Ready before as many
// old ones are drained and deleted.
func (o Operator) Roll(ctx context.Context, set ScaleSet) error {
	instances, err := o.Azure.Instances(ctx, set.ID)
	// A surge beyond the count is what a stopped roll left. Any more, somebody wanted.
	size := max(set.Size, len(instances)-spec.Surge(set.Size))
	for ; err == nil; instances, err = o.Azure.Instances(ctx, set.ID) {
		outdated := len(set.outdated(instances))
		if outdated == 0 {
			break
		}
		if set.Autoscales {
			size = min(set.Size, len(instances))
		}
		o.Say("Pool %s: %d of %d instances are outdated", set.Pool, outdated, len(instances))
		if err := o.rollOnce(ctx, set, size, len(instances), outdated); err != nil {
			return fmt.Errorf("the roll of pool %s stopped with %d outdated instances, and the next up goes on with it: %w", set.Pool, outdated, err)
		}
	}
	return err
}

func (o Operator) rollOnce(ctx context.Context, set ScaleSet, size, have, outdated int) error {
	surge := min(outdated, spec.Surge(size))
	if have < size+surge {
		o.Say("Pool %s: adding %d", set.Pool, size+surge-have)
		if err := o.Azure.Scale(ctx, set.ID, size+surge); err != nil {
			return err
		}
	}
	instances, states, err := o.awaitCurrent(ctx, set)
	if err != nil {
		return err
	}
	old, spare := set.outdated(instances), len(instances)-size
	atLimit := size == spec.MaxScaleSet
	if atLimit {
		spare = 1 // There is no room to surge, so one node goes before its successor comes.
	} else if spare <= 0 && len(old) > 0 {
		return fmt.Errorf("the %d new instances are gone again: spot capacity was taken back, or something else resizes the scale set", surge)
	}
	if err := o.remove(ctx, batch{set, set.choose(old, set.renewedZones(instances), states, max(0, min(spare, len(old))))}); err != nil || !atLimit {
		return err
	}
	return o.Azure.Scale(ctx, set.ID, size)
}

// awaitCurrent waits until every instance that stays can take pods.
func (o Operator) awaitCurrent(ctx context.Context, set ScaleSet) (instances []azure.Instance, states map[string]nodeState, err error) {
	var waiting []string
	deadline := time.Now().Add(o.ReadyTimeout)
	err = wait.PollUntilContextCancel(ctx, min(10*time.Second, o.ReadyTimeout/20), true, func(ctx context.Context) (bool, error) {
		var err error
		if instances, err = o.Azure.Instances(ctx, set.ID); err != nil {
			return false, err
		}
		if states, err = o.Nodes.states(ctx, nodeNames(instances)); err != nil {
			return false, err
		}
		waiting = nodeNames(slices.DeleteFunc(slices.Clone(instances), func(i azure.Instance) bool {
			return !set.current(i) || states[i.Node].ready
		}))
		if len(waiting) > 0 && time.Now().After(deadline) {
			return false, fmt.Errorf("after %s these are not Ready: %s. Each has its log in /var/log/azkube.log; delete one that is lost with az vmss delete-instances", o.ReadyTimeout, some(waiting))
		}
		return len(waiting) == 0, nil
	})
	return instances, states, err
}

// renewedZones lists the zones that have a current instance.
func (s ScaleSet) renewedZones(instances []azure.Instance) (zones []string) {
	for _, instance := range instances {
		if s.current(instance) {
			zones = append(zones, instance.Zone)
		}
	}
	return zones
}

// choose picks the instances that are missed least: the broken, the cordoned, the outdated, and then
// the newest of the fullest zone. A roll leaves its renewed zones for last: Azure refills an empty zone
// with the next surge, and after the last removal there is none, so that zone's disks would be stranded.
func (s ScaleSet) choose(instances []azure.Instance, renewed []string, states map[string]nodeState, count int) []azure.Instance {
	rank := func(instance azure.Instance) int {
		state, outdated := states[instance.Node], !s.current(instance)
		broken, zoneWaits := !state.ready || !instance.Running, !slices.Contains(renewed, instance.Zone)
		return slices.Index([]bool{broken, state.cordoned, outdated && zoneWaits, outdated, true}, true)
	}
	sorted := slices.Clone(instances)
	slices.SortFunc(sorted, func(a, b azure.Instance) int {
		return cmp.Or(rank(b)-rank(a), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	// An instance's depth is how many of its zone would rather stay.
	depth, perZone := map[string]int{}, map[string]int{}
	for _, instance := range sorted {
		depth[instance.ID] = perZone[instance.Zone]
		perZone[instance.Zone]++
	}
	slices.Reverse(sorted)
	slices.SortStableFunc(sorted, func(a, b azure.Instance) int { return cmp.Or(rank(a)-rank(b), depth[b.ID]-depth[a.ID]) })
	return sorted[:count]
}

type batch struct {
	set       ScaleSet
	instances []azure.Instance
}

func (o Operator) remove(ctx context.Context, batches ...batch) error {
	batches = slices.DeleteFunc(batches, func(b batch) bool { return len(b.instances) == 0 })
	var names []string
	for _, b := range batches {
		o.Say("Pool %s: removing %s", b.set.Pool, some(nodeNames(b.instances)))
		names = append(names, nodeNames(b.instances)...)
	}
	if err := o.Nodes.drain(ctx, names, balancers{o.Azure, o.BalancerID}); err != nil {
		return fmt.Errorf("%w; no machine was deleted for it", err)
	}
	for _, b := range batches {
		var numbers []string
		for _, instance := range b.instances {
			numbers = append(numbers, instance.ID)
		}
		if err := o.Azure.DeleteInstances(ctx, b.set.ID, numbers); err != nil {
			// The cordon stays, so that the next run takes the same nodes. Whoever lifts it instead expects traffic.
			return errors.Join(err, o.Nodes.include(ctx, names))
		}
	}
	return o.Nodes.forget(ctx, names)
}

// nodeNames leaves out an instance that Azure never got as far as naming.
func nodeNames(instances []azure.Instance) (names []string) {
	for _, instance := range instances {
		if instance.Node != "" {
			names = append(names, instance.Node)
		}
	}
	return names
}

func some(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
