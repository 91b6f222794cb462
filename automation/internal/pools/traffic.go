package pools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	poolLabel          = "azkube.io/pool"
	internalAnnotation = "service.beta.kubernetes.io/azure-load-balancer-internal"
)

// traffic is how the Services' load balancers should reach the cluster.
type traffic struct {
	// suffixes end the names of the load balancers in use: nothing, or -internal.
	suffixes []string
	// members are the nodes that belong in them.
	members []*corev1.Node
	// servers names the nodes with a ready pod, for each Service whose externalTrafficPolicy is Local.
	servers [][]string
}

func (c *Cluster) traffic(ctx context.Context) (t traffic, err error) {
	services, err := c.client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return t, fmt.Errorf("listing the Services: %w", err)
	}
	for _, service := range services.Items {
		spec := service.Spec
		if spec.Type != corev1.ServiceTypeLoadBalancer || spec.LoadBalancerClass != nil || len(service.Status.LoadBalancer.Ingress) == 0 {
			continue
		}
		suffix := ""
		if strings.EqualFold(service.Annotations[internalAnnotation], "true") {
			suffix = "-internal"
		}
		if !slices.Contains(t.suffixes, suffix) {
			t.suffixes = append(t.suffixes, suffix)
		}
		if spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
			servers, err := c.servers(ctx, &service)
			if err != nil {
				return t, err
			}
			t.servers = append(t.servers, servers)
		}
	}
	if t.suffixes == nil {
		return t, nil
	}
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: poolLabel})
	if err != nil {
		return t, fmt.Errorf("listing the nodes: %w", err)
	}
	for _, node := range nodes.Items {
		if takesPods(&node) && !isExcluded(&node) && !hasTaint(&node, "ToBeDeletedByClusterAutoscaler") {
			t.members = append(t.members, &node)
		}
	}
	return t, nil
}

func (c *Cluster) servers(ctx context.Context, service *corev1.Service) (names []string, err error) {
	own := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	list, err := c.client.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, own)
	if err != nil {
		return nil, fmt.Errorf("listing the endpoints of Service %s/%s: %w", service.Namespace, service.Name, err)
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; endpoint.NodeName != nil && (ready == nil || *ready) {
				names = append(names, *endpoint.NodeName)
			}
		}
	}
	return names, nil
}

func (t traffic) servesLocally(node *corev1.Node) bool {
	return slices.Contains(slices.Concat(t.servers...), node.Name)
}

func (t traffic) membersExcept(nodes ...*corev1.Node) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(t.members), func(member *corev1.Node) bool {
		return slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return node.Name == member.Name })
	})
}

func (c *Cluster) checkOthersServeToo(ctx context.Context, node *corev1.Node) error {
	traffic, err := c.traffic(ctx)
	if err != nil {
		return err
	}
	for _, servers := range traffic.servers {
		serves := func(node *corev1.Node) bool { return slices.Contains(servers, node.Name) }
		if serves(node) && !slices.ContainsFunc(traffic.membersExcept(node), serves) {
			return errors.New("it is a Service's only node")
		}
	}
	return nil
}
