package pools

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/azkube/azkube/automation/internal/azure"
)

// ownExclusion marks a node's exclusion from load balancers as a drain's, and not its owner's.
const ownExclusion = "azkube.io/excluded"

// balancers are those that the cloud controller makes for Services. It ignores cordons, and Kubernetes
// does not record which nodes a load balancer holds, so Azure is asked.
type balancers struct {
	azure    *azure.Client
	publicID string
}

// check complains of a pool that lacks one of the wanted nodes or holds one of the unwanted.
func (b balancers) check(ctx context.Context, t traffic, wanted, unwanted []*corev1.Node) (probes time.Duration, err error) {
	for _, suffix := range t.suffixes {
		// The pools have the cluster's name, as the public load balancer has.
		pool, err := b.azure.BackendPool(ctx, b.publicID+suffix, path.Base(b.publicID))
		if err != nil {
			return 0, err
		}
		if pool == nil {
			continue
		}
		name := path.Base(b.publicID) + suffix
		if _, missing := split(wanted, pool); missing != nil {
			return 0, fmt.Errorf("load balancer %s lacks %s", name, some(missing))
		}
		if held, _ := split(unwanted, pool); held != nil {
			return 0, fmt.Errorf("load balancer %s still holds %s", name, some(held))
		}
		if pool.Updating {
			return 0, fmt.Errorf("load balancer %s is still being updated", name)
		}
		probes = max(probes, pool.ProbeTime)
	}
	return probes, nil
}

func split(nodes []*corev1.Node, pool *azure.BackendPool) (held, missing []string) {
	for _, node := range nodes {
		if slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return slices.Contains(pool.Addresses, a.Address) }) {
			held = append(held, node.Name)
		} else {
			missing = append(missing, node.Name)
		}
	}
	return held, missing
}

// leaveBalancers returns once no load balancer sends traffic to the nodes.
func (c *Cluster) leaveBalancers(ctx context.Context, b balancers, nodes ...*corev1.Node) error {
	const remedy = "look at the Services' events, and at the log of cloud-controller-manager in kube-system"
	if len(nodes) == 0 {
		return nil
	}
	var staying []*corev1.Node
	var probes time.Duration
	err := await(ctx, c.drainTimeout, func() error {
		traffic, err := c.traffic(ctx)
		if staying = traffic.membersExcept(nodes...); err == nil && len(staying) > 0 {
			probes, err = b.check(ctx, traffic, staying, nil)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	// A new member, or a node with a new pod, gets traffic only once it has passed its probes.
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(probes):
	}
	// The cloud controller never takes the last address out of a pool.
	if err := c.exclude(ctx, nodes); err != nil || len(staying) == 0 {
		return err
	}
	err = await(ctx, c.drainTimeout, func() error {
		traffic, err := c.traffic(ctx)
		if err == nil {
			_, err = b.check(ctx, traffic, nil, nodes)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	return nil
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
		if err := c.setExclusion(ctx, node.Name, new("true")); err != nil {
			return fmt.Errorf("excluding node %s from load balancers: %w", node.Name, err)
		}
	}
	return nil
}

// include takes back what exclude did to these nodes, also in a run that was interrupted.
func (c *Cluster) include(ctx context.Context, names []string) error {
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: ownExclusion})
	if err != nil {
		return fmt.Errorf("%s may stay out of load balancers: %w", some(names), err)
	}
	for _, node := range nodes.Items {
		if !slices.Contains(names, node.Name) {
			continue
		}
		if err := c.setExclusion(ctx, node.Name, nil); err != nil {
			return fmt.Errorf("node %s stays out of load balancers: %w", node.Name, err)
		}
	}
	return nil
}

// setExclusion sets the label and its mark in one write. Nil removes both.
func (c *Cluster) setExclusion(ctx context.Context, name string, value *string) error {
	labels, err := json.Marshal(map[string]*string{corev1.LabelNodeExcludeBalancers: value, ownExclusion: value})
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata": {"labels": %s}}`, labels)
	_, err = c.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
