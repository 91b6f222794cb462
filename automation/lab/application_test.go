//go:build lab

package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const greeting = "welcome"

// An application is two web servers, set up to outlast a drain, and a diary: a pod that adds its node's
// name to a volume each time it starts.
type application struct {
	*cluster
	namespace string
}

func selectorOf(name string) *meta.LabelSelector {
	return &meta.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func podOf(name string, container core.Container) core.PodTemplateSpec {
	container.Name, container.Image = "main", busybox
	return core.PodTemplateSpec{
		ObjectMeta: meta.ObjectMeta{Labels: selectorOf(name).MatchLabels},
		Spec:       core.PodSpec{TerminationGracePeriodSeconds: new(int64(6)), Containers: []core.Container{container}},
	}
}

func (c *cluster) newApplication(t *testing.T) application {
	t.Helper()
	app := application{c, c.namespace(t)}
	app.startServers(t)
	app.startDiary(t)
	return app
}

func (a application) startServers(t *testing.T) {
	name := meta.ObjectMeta{Name: "web"}
	pod := podOf(name.Name, core.Container{
		Command: []string{"sh", "-c", "printf " + greeting + " >/tmp/index.html; httpd -f -p 8080 -h /tmp"},
		ReadinessProbe: &core.Probe{PeriodSeconds: 2,
			ProbeHandler: core.ProbeHandler{TCPSocket: &core.TCPSocketAction{Port: intstr.FromInt(8080)}}},
		// It serves on while kube-proxy learns that it is going.
		Lifecycle: &core.Lifecycle{PreStop: &core.LifecycleHandler{Sleep: &core.SleepAction{Seconds: 5}}},
	})
	_, err := a.api.AppsV1().Deployments(a.namespace).Create(t.Context(), &apps.Deployment{ObjectMeta: name,
		Spec: apps.DeploymentSpec{Replicas: new(int32(2)), Selector: selectorOf(name.Name), Template: pod},
	}, meta.CreateOptions{})
	require.NoError(t, err)
	_, err = a.api.PolicyV1().PodDisruptionBudgets(a.namespace).Create(t.Context(), &policy.PodDisruptionBudget{ObjectMeta: name,
		Spec: policy.PodDisruptionBudgetSpec{Selector: selectorOf(name.Name), MinAvailable: new(intstr.FromInt(1))},
	}, meta.CreateOptions{})
	require.NoError(t, err)
}

func (a application) startDiary(t *testing.T) {
	name := meta.ObjectMeta{Name: "diary"}
	nodeName := &core.EnvVarSource{FieldRef: &core.ObjectFieldSelector{FieldPath: "spec.nodeName"}}
	pod := podOf(name.Name, core.Container{
		Command:      []string{"sh", "-c", "echo $NODE >>/data/nodes; cat /data/nodes; sleep 86400"},
		Env:          []core.EnvVar{{Name: "NODE", ValueFrom: nodeName}},
		VolumeMounts: []core.VolumeMount{{Name: name.Name, MountPath: "/data"}},
	})
	claim := core.PersistentVolumeClaim{ObjectMeta: name, Spec: core.PersistentVolumeClaimSpec{
		AccessModes: []core.PersistentVolumeAccessMode{core.ReadWriteOnce},
		Resources:   core.VolumeResourceRequirements{Requests: core.ResourceList{core.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	_, err := a.api.AppsV1().StatefulSets(a.namespace).Create(t.Context(), &apps.StatefulSet{ObjectMeta: name,
		Spec: apps.StatefulSetSpec{Selector: selectorOf(name.Name), Template: pod, VolumeClaimTemplates: []core.PersistentVolumeClaim{claim}},
	}, meta.CreateOptions{})
	require.NoError(t, err)
}

func (a application) logOf(ctx context.Context, retry *assert.CollectT, pod string) []string {
	log, err := a.api.CoreV1().Pods(a.namespace).GetLogs(pod, &core.PodLogOptions{}).DoRaw(ctx)
	require.NoError(retry, err)
	return strings.Fields(string(log))
}

// awaitDiary returns the nodes that the diary has run on, once there are at least so many.
func (a application) awaitDiary(t *testing.T, least int) (nodes []string) {
	t.Helper()
	eventually(t, func(retry *assert.CollectT) {
		nodes = a.logOf(t.Context(), retry, "diary-0")
		assert.GreaterOrEqual(retry, len(nodes), least)
	})
	return nodes
}

func (a application) expose(t *testing.T, name string, internal bool) {
	t.Helper()
	annotations := map[string]string{"service.beta.kubernetes.io/azure-load-balancer-internal": strconv.FormatBool(internal)}
	_, err := a.api.CoreV1().Services(a.namespace).Create(t.Context(), &core.Service{
		ObjectMeta: meta.ObjectMeta{Name: name, Annotations: annotations},
		Spec: core.ServiceSpec{Type: core.ServiceTypeLoadBalancer, Selector: selectorOf("web").MatchLabels,
			Ports: []core.ServicePort{{Port: 80, TargetPort: intstr.FromInt(8080)}}},
	}, meta.CreateOptions{})
	require.NoError(t, err)
}

// awaitAnswer returns a Service's address, once the servers answer there.
func (a application) awaitAnswer(t *testing.T, name string) (address string) {
	t.Helper()
	eventually(t, func(retry *assert.CollectT) {
		service, err := a.api.CoreV1().Services(a.namespace).Get(t.Context(), name, meta.GetOptions{})
		require.NoError(retry, err)
		require.NotEmpty(retry, service.Status.LoadBalancer.Ingress, "Service %s has no address", name)
		address = service.Status.LoadBalancer.Ingress[0].IP
		assert.NoError(retry, fetchGreeting(t.Context(), address))
	})
	return address
}

// fetchGreeting asks for the greeting once, on a new connection.
func fetchGreeting(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return err
	}
	// Less than a failing probe takes, so that a connection to a dead member counts as lost.
	client := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && string(text) != greeting {
		err = fmt.Errorf("%s answers %q", address, text)
	}
	return err
}

// requireNoCallFails calls each address five times a second during a change.
func requireNoCallFails(t *testing.T, addresses []string, change func()) {
	var calls, failures atomic.Int64
	var clients sync.WaitGroup
	changing, done := context.WithCancel(t.Context())
	for _, address := range addresses {
		clients.Go(func() {
			for ; changing.Err() == nil; time.Sleep(200 * time.Millisecond) {
				calls.Add(1)
				if err := fetchGreeting(t.Context(), address); err != nil {
					failures.Add(1)
					t.Log(err)
				}
			}
		})
	}
	func() {
		defer clients.Wait()
		defer done()
		change()
	}()
	t.Logf("%d of %d calls failed", failures.Load(), calls.Load())
	require.Zero(t, failures.Load())
}
