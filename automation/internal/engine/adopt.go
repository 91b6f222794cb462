package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// SettlePending puts the pending creates that have an id here into the state, and forgets the other
// pending operations. The engine's own --import-pending-creates forgets them all.
func (s *Stack) SettlePending(ctx context.Context, ids map[resource.URN]resource.ID) error {
	// The secrets stay encrypted on the way.
	printed, err := s.Run(ctx, "stack", "export")
	if err != nil {
		return err
	}
	var export struct {
		Version    int                  `json:"version"`
		Features   []string             `json:"features,omitempty"`
		Deployment apitype.DeploymentV3 `json:"deployment"`
	}
	if err := json.Unmarshal([]byte(printed), &export); err != nil {
		return fmt.Errorf("reading the stack's state: %w", err)
	}
	state := &export.Deployment
	for _, operation := range state.PendingOperations {
		if made := operation.Resource; operation.Type == apitype.OperationTypeCreating && ids[made.URN] != "" {
			made.ID = ids[made.URN]
			state.Resources = adopt(state.Resources, made)
		}
	}
	state.PendingOperations = nil
	text, err := json.Marshal(export)
	if err != nil {
		return err
	}
	return s.importState(ctx, text)
}

// importState replaces the state with what `stack export` printed.
func (s *Stack) importState(ctx context.Context, export []byte) error {
	_, _, _, err := s.command.Run(ctx, s.Project.Dir, bytes.NewReader(export), nil, nil, nil, "stack", "import", "--stack="+s.Stack)
	return err
}

// adopt leaves the resources as the finished create would have.
func adopt(resources []apitype.ResourceV3, made apitype.ResourceV3) []apitype.ResourceV3 {
	at := slices.IndexFunc(resources, func(old apitype.ResourceV3) bool { return old.URN == made.URN })
	switch {
	case at < 0:
		return append(resources, made)
	case resources[at].ID == made.ID:
		// The old one was deleted first, to free the name.
		return slices.Replace(resources, at, at+1, made)
	}
	resources[at].Delete = true
	return slices.Insert(resources, at, made)
}
