package pools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A mark is something that a drain does to a node. Its label, set in the same write, tells it from what
// the node's owner did, also after a run that was killed. The masters' program uses the same labels.
type mark struct {
	label string
	// state describes a node that has the mark. set and lift are merge patches.
	state, set, lift string
}

func cordonMark() mark {
	const label = "azkube.io/departing"
	const patch = `{"metadata": {"labels": {%q: %s}}, "spec": {"unschedulable": %s}}`
	return mark{label, "cordoned", fmt.Sprintf(patch, label, `"true"`, "true"), fmt.Sprintf(patch, label, "null", "null")}
}

func exclusionMark() mark {
	const label = "azkube.io/excluded"
	patch := func(value string) string {
		return fmt.Sprintf(`{"metadata": {"labels": {%q: %s, %q: %[2]s}}}`, label, value, corev1.LabelNodeExcludeBalancers)
	}
	return mark{label, "excluded from load balancers", patch(`"true"`), patch("null")}
}

// cordon returns those of the nodes that exist.
func (c *Cluster) cordon(ctx context.Context, names []string) (nodes []*corev1.Node, err error) {
	for _, name := range names {
		node, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil && !node.Spec.Unschedulable {
			err = c.patchNode(ctx, name, cordonMark().set)
		}
		if err != nil {
			return nil, fmt.Errorf("cordoning node %s: %w", name, err)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func isExcluded(node *corev1.Node) bool {
	value, labelled := node.Labels[corev1.LabelNodeExcludeBalancers]
	return labelled && value != "false"
}

func (c *Cluster) exclude(ctx context.Context, nodes []*corev1.Node) error {
	for _, node := range nodes {
		if isExcluded(node) {
			continue
		}
		if err := c.patchNode(ctx, node.Name, exclusionMark().set); err != nil {
			return fmt.Errorf("excluding node %s from load balancers: %w", node.Name, err)
		}
	}
	return nil
}

// include lets the nodes take traffic again.
func (c *Cluster) include(ctx context.Context, names []string) error {
	return c.lift(ctx, exclusionMark(), names)
}

// readmit lets the nodes take pods and traffic again.
func (c *Cluster) readmit(ctx context.Context, names []string) error {
	return errors.Join(c.lift(ctx, cordonMark(), names), c.include(ctx, names))
}

func (c *Cluster) lift(ctx context.Context, m mark, names []string) error {
	marked, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: m.label})
	if err != nil {
		return fmt.Errorf("looking for nodes that a drain left %s: %w", m.state, err)
	}
	for _, node := range marked.Items {
		if !slices.Contains(names, node.Name) {
			continue
		}
		if err := c.patchNode(ctx, node.Name, m.lift); err != nil {
			return fmt.Errorf("node %s stays %s: %w", node.Name, m.state, err)
		}
	}
	return nil
}

func (c *Cluster) patchNode(ctx context.Context, name, patch string) error {
	_, err := c.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
