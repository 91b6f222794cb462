package change

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/spec"
)

// Approval is what somebody has seen and agreed to. A saved plan holds it, and one of the first
// release holds only Config. A nil Approval accepts anything.
type Approval struct {
	// Config is a digest of the resolved configuration: key files and scripts count, and spelling does not.
	Config       string   `json:"configDigest"`
	Subscription string   `json:"subscription,omitempty"`
	DataDeleted  []string `json:"dataDeleted"`
}

// NewApproval describes a configuration. The caller adds what its plan deletes.
func NewApproval(cluster *spec.Cluster, subscription string) (Approval, error) {
	portable := *cluster
	// A plan may be applied in another checkout.
	portable.OpenShift.AssetsDir = ""
	text, err := json.Marshal(portable)
	if err != nil {
		return Approval{}, fmt.Errorf("digesting the configuration: %w", err)
	}
	return Approval{Config: spec.Digest(string(text)), Subscription: subscription}, nil
}

// CheckConfig refuses another configuration or subscription than the approved one.
func (a *Approval) CheckConfig(now Approval) error {
	switch {
	case a == nil:
	case a.Config != now.Config:
		return Outdated("the configuration has changed since the preview")
	case a.Subscription != "" && !strings.EqualFold(a.Subscription, now.Subscription):
		return Outdated("the preview was for subscription %s, and the login now leads to %s", a.Subscription, now.Subscription)
	}
	return nil
}

// CheckDeletions refuses a plan that deletes what the approved one did not name.
func (a *Approval) CheckDeletions(plan Plan) error {
	if a == nil || a.DataDeleted == nil {
		return nil
	}
	for _, deleted := range plan.DataDeleted {
		if !slices.Contains(a.DataDeleted, deleted) {
			return Outdated("the update would now delete %s, which the preview did not name", deleted)
		}
	}
	return nil
}

// Outdated is the refusal of an update that is no longer the one that was previewed.
func Outdated(format string, args ...any) error {
	remedy := fmt.Sprintf(format, args...) + ": preview again, and review the new plan"
	return &spec.UnsafeError{Problems: spec.Problems{{Path: "plan", Remedy: remedy}}}
}
