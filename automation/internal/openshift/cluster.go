package openshift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	certificates "k8s.io/api/certificates/v1"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/azkube/azkube/internal/run"
)

// cluster asks the API server how far the install is. Each check returns nil, or what it waits for.
type cluster struct {
	client kubernetes.Interface
	say    func(string)
	// reported holds the requests that were left alone, so that each is named once.
	reported map[string]bool
}

func connect(kubeconfig string, say func(string)) (*cluster, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		// The parser's message may quote a key.
		return nil, errors.New("the installer's auth/kubeconfig cannot be used: it needs a current context and its credentials inline")
	}
	config.Timeout, config.QPS, config.Burst = 20*time.Second, 50, 100
	client, err := kubernetes.NewForConfig(config)
	return &cluster{client, say, map[string]bool{}}, err
}

// status is that of one of OpenShift's own resources.
type status struct {
	Conditions []struct{ Type, Status, Message string }
	History    []struct{ State string }
}

func (c *cluster) status(ctx context.Context, path string) (status, error) {
	var object struct{ Status status }
	body, err := c.client.Discovery().RESTClient().Get().AbsPath(path).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &object)
	}
	return object.Status, err
}

// bootstrapDone reads the two signals that `openshift-install wait-for bootstrap-complete` does.
func (c *cluster) bootstrapDone(ctx context.Context) error {
	progress, err := c.client.CoreV1().ConfigMaps("kube-system").Get(ctx, "bootstrap", meta.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if progress.Data["status"] != "complete" {
		return errors.New("the API answers, and the control plane is still moving to the masters")
	}
	etcd, err := c.status(ctx, "/apis/operator.openshift.io/v1/etcds/cluster")
	if err != nil {
		return fmt.Errorf("read etcd's status: %w", err)
	}
	// Deleting a voter would cost etcd its quorum. Older releases remove it before they report.
	for _, condition := range etcd.Conditions {
		if condition.Type == "EtcdBootstrapMemberRemoved" && condition.Status != "True" {
			return errors.New("the bootstrap node is still a member of etcd")
		}
	}
	return nil
}

// nodesJoined approves the machines' requests, and waits for those that still lack a certificate.
func (c *cluster) nodesJoined(ctx context.Context, machines map[string]run.Node) error {
	nodes, err := c.client.CoreV1().Nodes().List(ctx, meta.ListOptions{})
	if err != nil {
		return err
	}
	joined, missing := map[string]bool{}, maps.Clone(machines)
	for _, node := range nodes.Items {
		joined[node.Name] = true
		// The cluster forgets an approved request after an hour.
		if time.Since(node.CreationTimestamp.Time) > time.Hour {
			delete(missing, node.Name)
		}
	}
	requests, err := c.client.CertificatesV1().CertificateSigningRequests().List(ctx, meta.ListOptions{})
	if err != nil {
		return err
	}
	for _, request := range requests.Items {
		if len(request.Status.Conditions) == 0 {
			if err := c.review(ctx, &request, machines, joined); err != nil {
				return err
			}
		}
		name := strings.TrimPrefix(request.Spec.Username, nodePrefix)
		if request.Spec.SignerName == certificates.KubeletServingSignerName && joined[name] && approved(request) {
			delete(missing, name)
		}
	}
	if len(missing) > 0 {
		return errors.New("not joined yet: " + strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	}
	return nil
}

func approved(request certificates.CertificateSigningRequest) bool {
	return slices.ContainsFunc(request.Status.Conditions, func(c certificates.CertificateSigningRequestCondition) bool {
		return c.Type == certificates.CertificateApproved
	})
}

// review never denies: a request that is not ours may be that of a MachineSet's node.
func (c *cluster) review(ctx context.Context, request *certificates.CertificateSigningRequest, machines map[string]run.Node, joined map[string]bool) error {
	name, objection := checkRequest(request.Spec, machines, joined)
	if objection != nil {
		if !errors.Is(objection, errRenewal) && !c.reported[request.Name] {
			c.reported[request.Name] = true
			c.say(fmt.Sprintf("Left the certificate request %q unapproved: %v", request.Name, objection))
		}
		return nil
	}
	request.Status.Conditions = []certificates.CertificateSigningRequestCondition{{
		Type: certificates.CertificateApproved, Status: core.ConditionTrue, Reason: "AzkubeApprove", Message: "It matches a machine of the stack.",
	}}
	if _, err := c.client.CertificatesV1().CertificateSigningRequests().UpdateApproval(ctx, request.Name, request, meta.UpdateOptions{}); err != nil {
		return fmt.Errorf("approve the request of %s: %w", name, err)
	}
	c.say(fmt.Sprintf("Approved the certificate request %q of %s", request.Name, name))
	return nil
}

func (c *cluster) routerAddress(ctx context.Context) (netip.Addr, error) {
	service, err := c.client.CoreV1().Services("openshift-ingress").Get(ctx, "router-default", meta.GetOptions{})
	if err != nil {
		return netip.Addr{}, err
	}
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if address, _ := netip.ParseAddr(ingress.IP); address.Is4() {
			return address, nil
		}
	}
	return netip.Addr{}, errors.New("the service router-default has no external address yet")
}

// installed looks at the history, so that an upgrade under way does not pass for an install.
func (c *cluster) installed(ctx context.Context) error {
	version, err := c.status(ctx, "/apis/config.openshift.io/v1/clusterversions/version")
	if err != nil {
		return fmt.Errorf("read the cluster's version: %w", err)
	}
	for _, entry := range version.History {
		if entry.State == "Completed" {
			return nil
		}
	}
	for _, wanted := range []string{"Failing", "Progressing"} {
		for _, condition := range version.Conditions {
			if condition.Type == wanted && condition.Status == "True" {
				return fmt.Errorf("the cluster says %q", condition.Message)
			}
		}
	}
	return errors.New("the cluster's operators are starting")
}
