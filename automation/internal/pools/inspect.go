package pools

import (
	"context"
	"fmt"
	"path"
	"strconv"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/names"
)

// Live is a scale set as Azure has it.
type Live struct {
	Capacity int
	// ReturnTo is the size tag, if there is one.
	ReturnTo *int
	// NeverJoined are the instances that never became nodes. Azure does not try them again, so every
	// update would wait for them in vain.
	NeverJoined []azure.Instance
	// Instances are those of older models, or all that Inspect was asked for.
	Instances []azure.Instance
}

// Inspect asks only Azure, so a settled pool needs no way to the Kubernetes API. Without all, that takes
// two short replies for a scale set of any size.
func Inspect(ctx context.Context, client *azure.Client, scaleSetID string, all bool) (Live, error) {
	set, err := client.ScaleSet(ctx, scaleSetID)
	if err != nil {
		return Live{}, err
	}
	live := Live{Capacity: set.Capacity}
	if text, tagged := set.Tags[names.SizeTag]; tagged {
		size, err := strconv.Atoi(text)
		if err != nil || size < 0 {
			return Live{}, fmt.Errorf("the tag %s of scale set %s is %q, not a number of instances: delete the tag",
				names.SizeTag, path.Base(scaleSetID), text)
		}
		live.ReturnTo = &size
	}
	list := client.InstancesOfOlderModels
	if all || set.Failed {
		list = client.Instances
	}
	instances, err := list(ctx, scaleSetID)
	if err != nil {
		return Live{}, err
	}
	for _, instance := range instances {
		if set.Failed && instance.NeverJoined {
			live.NeverJoined = append(live.NeverJoined, instance)
		}
		if all || !instance.LatestModel {
			live.Instances = append(live.Instances, instance)
		}
	}
	return live, nil
}

// Outdated names the nodes that lack a revision, but for those that never joined. Unless Inspect read all
// instances, the revision must be that of the scale set's latest model.
func (l Live) Outdated(revision string) []string {
	_, joined := partition(l.Instances, among(l.NeverJoined))
	_, outdated := partition(joined, func(instance azure.Instance) bool { return hasRevision(instance, revision) })
	return nodeNames(outdated)
}
