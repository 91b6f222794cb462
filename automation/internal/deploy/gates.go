package deploy

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/azkube/azkube/infra/change"
)

var gateName = regexp.MustCompile(`-(?:\d+-member|configure|settle)-([0-9a-f]{8})$`)

func (s *Stack) masterVMs() []apitype.ResourceV3 {
	return slices.DeleteFunc(s.State.Azure(), func(r apitype.ResourceV3) bool {
		return r.Type != vmType || r.Parent.Type() != "azkube:index:MasterSet"
	})
}

// pruneGates deletes the gates that the state has forgotten. A gate that moves to another master stays on
// its machine too, and a roll that is undone returns there. Azure allows a VM only 25 Run Commands.
func (s *Stack) pruneGates(ctx context.Context, plan change.Plan) error {
	if len(plan.MasterRolls) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, resource := range s.State.Resources {
		if suffix, _ := resource.Outputs["hex"].(string); !resource.Delete {
			known[suffix], known[path.Base(string(resource.ID))] = true, true
		}
	}
	stale := func(name string) bool {
		gate := gateName.FindStringSubmatch(name)
		return gate != nil && !known[name] && !known[gate[1]]
	}
	client, err := s.azure(ctx)
	if err != nil {
		return err
	}
	for _, master := range s.masterVMs() {
		// A master that is replaced may be too sick to answer, and needs no room.
		if slices.ContainsFunc(plan.MasterRolls, func(roll change.Move) bool { return roll.To == master.URN.Name() && roll.From != roll.To }) {
			if err := client.PruneRunCommands(ctx, string(master.ID), stale); err != nil {
				return err
			}
		}
	}
	return nil
}
