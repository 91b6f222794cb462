package pools

import (
	"context"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/spec"
)

// Outdated names the nodes that Roll would replace.
func Outdated(ctx context.Context, client *azure.Client, set ScaleSet) ([]string, error) {
	live, err := Inspect(ctx, client, set.ID, false)
	return live.Outdated(set.Revision), err
}

// NeverJoined lists the numbers of the instances that never became nodes.
func NeverJoined(ctx context.Context, client *azure.Client, scaleSetID string) ([]string, error) {
	live, err := Inspect(ctx, client, scaleSetID, false)
	return numbers(live.NeverJoined), err
}

// Shrink settles scale sets at no more than their size, whatever their revision.
func (o Operator) Shrink(ctx context.Context, sets ...ScaleSet) error {
	for i := range sets {
		sets[i].Revision, sets[i].Autoscales, sets[i].MayRemove = "", true, spec.MaxScaleSet
	}
	_, err := o.Settle(ctx, sets...)
	return err
}

// Roll settles a scale set, and takes a surge beyond its size for what a stopped roll left.
func (o Operator) Roll(ctx context.Context, set ScaleSet) error {
	live, err := Inspect(ctx, o.Azure, set.ID, false)
	if err != nil {
		return err
	}
	if set.Autoscales {
		set.Size = min(set.Size, live.Capacity)
	}
	if live.ReturnTo != nil {
		set.Size = *live.ReturnTo
	}
	set.Surge = spec.Surge(set.Size)
	set.MayRemove = set.Surge
	_, err = o.Settle(ctx, set)
	return err
}
