package pools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/drain"
)

// helper lacks Force: a pod that no controller would make again stops the drain.
func (c *Cluster) helper(ctx context.Context) *drain.Helper {
	return &drain.Helper{
		Ctx: ctx, Client: c.client, Timeout: c.drainTimeout, Out: io.Discard, ErrOut: io.Discard,
		IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
		// Each pod's own grace period.
		GracePeriodSeconds:   -1,
		EvictErrorRetryDelay: min(5*time.Second, c.drainTimeout/4),
	}
}

func (c *Cluster) evict(ctx context.Context, node *corev1.Node) error {
	helper := c.helper(ctx)
	if !kubeletReady(node) {
		// No kubelet will confirm that its pods have stopped.
		helper.SkipWaitForDeleteTimeoutSeconds = 1
	}
	pods, refusals := helper.GetPodsForDeletion(node.Name)
	if len(refusals) > 0 {
		// kubectl's advice names a flag of its own.
		reason := strings.ReplaceAll(errors.Join(refusals...).Error(), "use --force to override", "delete them yourself")
		return errors.New(reason)
	}
	err := helper.DeleteOrEvictPods(slices.DeleteFunc(pods.Pods(), isDNS))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		return evictDNS(*helper, pods.Pods())
	}
	left, refusals := helper.GetPodsForDeletion(node.Name)
	remaining := slices.DeleteFunc(left.Pods(), isDNS)
	if len(refusals) > 0 || len(remaining) == 0 {
		return err
	}
	var blockers []string
	for _, pod := range remaining {
		blockers = append(blockers, fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, c.whyLeft(ctx, &pod, err)))
	}
	return fmt.Errorf("%s (after %s)", strings.Join(blockers, "; "), c.drainTimeout)
}

func isDNS(pod corev1.Pod) bool {
	return pod.Namespace == metav1.NamespaceSystem && pod.Labels["k8s-app"] == "kube-dns"
}

// evictDNS lets CoreDNS's budget, which is azkube's own, delay a drain and never stop it.
func evictDNS(helper drain.Helper, pods []corev1.Pod) error {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !isDNS(pod) })
	patient := helper
	patient.Timeout = min(successorTimeout, helper.Timeout)
	if patient.DeleteOrEvictPods(pods) == nil {
		return nil
	}
	helper.DisableEviction = true
	return helper.DeleteOrEvictPods(pods)
}

func (c *Cluster) whyLeft(ctx context.Context, pod *corev1.Pod, evictionErr error) string {
	if pod.DeletionTimestamp != nil {
		return "is still terminating"
	}
	if budgets, err := c.client.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, budget := range budgets.Items {
			selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
			if err == nil && selector.Matches(labels.Set(pod.Labels)) && budget.Status.DisruptionsAllowed == 0 {
				return "is held by disruption budget " + budget.Name
			}
		}
	}
	return "was not evicted: " + evictionErr.Error()
}
