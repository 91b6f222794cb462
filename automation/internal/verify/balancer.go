package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/azkube/azkube/automation/internal/preflight"
)

const (
	serviceName        = "web"
	servicePort        = 80
	internalAnnotation = "service.beta.kubernetes.io/azure-load-balancer-internal"
)

// checkLoadBalancer calls the address from this machine. A pod's call would prove nothing of Azure's part:
// kube-proxy hands it to the server without it leaving the cluster.
func (t *trial) checkLoadBalancer(ctx context.Context) (string, error) {
	if err := create(ctx, t, "Service", t.Client.CoreV1().Services(t.name), t.newService()); err != nil {
		return "", err
	}
	if _, err := t.server(ctx); err != nil {
		return "", err
	}
	address, err := t.awaitAddress(ctx)
	if err != nil {
		return "", err
	}
	err = t.until(ctx, func() (bool, error) {
		err := t.call(ctx, address)
		return err == nil, err
	})
	switch {
	case err == nil:
		return "the Service got the address " + address + ", which answers this machine", nil
	case t.lacksEndpoints(ctx, t.name, serviceName):
		return "", fmt.Errorf("%s does not answer, because the Service has no ready endpoint: "+
			"suspect kube-controller-manager", address)
	case t.Private:
		// A route to the API need not lead to the workers' subnet.
		return "", inconclusive{preflight.Warning, fmt.Sprintf("the Service got the internal address %s, "+
			"which does not answer this machine (%v): try from inside the virtual network", address, err)}
	}
	return "", fmt.Errorf("the Service got the address %s, which does not answer this machine (%w): "+
		"a security rule, a route through a firewall, or this machine's own network blocks port %d%s",
		address, err, servicePort, t.unreadySystemPods(ctx))
}

func (t *trial) newService() *corev1.Service {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: serviceName},
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeLoadBalancer,
			Selector: map[string]string{podLabel: serverName},
			Ports:    []corev1.ServicePort{{Port: servicePort, TargetPort: intstr.FromInt32(serverPort)}},
		},
	}
	if t.Private {
		service.Annotations = map[string]string{internalAnnotation: "true"}
		return service
	}
	for _, cidr := range t.AllowedCIDRs {
		service.Spec.LoadBalancerSourceRanges = append(service.Spec.LoadBalancerSourceRanges, cidr.String())
	}
	return service
}

func (t *trial) awaitAddress(ctx context.Context) (address string, err error) {
	err = t.until(ctx, func() (bool, error) {
		service, err := t.Client.CoreV1().Services(t.name).Get(ctx, serviceName, metav1.GetOptions{})
		if err != nil {
			return false, fmt.Errorf("reading Service %s: %w", serviceName, err)
		}
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			address = ingress.IP
		}
		return address != "", nil
	})
	if !errors.Is(err, errOutOfTime) {
		return address, err
	}
	cause := "cloud-controller-manager reports no fault, so it is down or slow: read its log in kube-system"
	if warning := t.lastWarning(ctx, "Service", serviceName); warning.Message != "" {
		cause = azureCause(warning.Message)
	}
	return "", fmt.Errorf("the Service has no address after %s: %s", t.Timeout, cause)
}

func (t *trial) call(ctx context.Context, address string) error {
	url := "http://" + net.JoinHostPort(address, strconv.Itoa(servicePort)) + "/"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := t.web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1024))
	if err == nil && strings.TrimSpace(string(body)) != t.name {
		err = errors.New("something else answers, with " + response.Status)
	}
	return err
}
