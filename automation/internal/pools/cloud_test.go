package pools_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/automation/internal/pools"
	"github.com/azkube/azkube/internal/testprogram"
)

const balancerID = "/subscriptions/sub/resourceGroups/rg/providers/Microsoft.Network/loadBalancers/shop"

// cloud is Azure with a slow cloud controller: the pool follows the nodes only after each read of it.
type cloud struct {
	kube
	host string

	mutex sync.Mutex
	pool  []string
	// stuck stops the cloud controller. changed is told of each new state of the pool.
	stuck   bool
	changed func(pool []string)
	reads   int
	// refusal is the status with which the load balancer is not served.
	refusal int
	// force is the drain policy's.
	force bool
}

func (k kube) cloud(pool ...string) *cloud {
	c := &cloud{kube: k, pool: pool, changed: func([]string) {}}
	server := httptest.NewServer(c)
	k.Cleanup(server.Close)
	c.host = server.Listener.Addr().String()
	return c
}

// address gives node "a" 10.0.0.97.
func address(node string) string { return fmt.Sprintf("10.0.0.%d", node[0]) }

func (c *cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/metadata/identity/oauth2/token" && r.Header.Get("Metadata") == "true" && r.FormValue("client_id") == "masters":
		fmt.Fprint(w, `{"access_token": "simulated"}`)
	case c.refusal != 0:
		http.Error(w, `{"error": {"code": "Refused"}}`, c.refusal)
	case r.URL.Path == balancerID && r.Header.Get("Authorization") == "Bearer simulated":
		c.mutex.Lock()
		defer c.mutex.Unlock()
		var members []string
		for _, node := range c.pool {
			members = append(members, fmt.Sprintf(`{"properties": {"ipAddress": %q}}`, address(node)))
		}
		fmt.Fprintf(w, `{"name": "shop", "properties": {"provisioningState": "Succeeded",
			"probes": [{"properties": {"intervalInSeconds": 1, "probeThreshold": 1}}],
			"backendAddressPools": [{"name": "shop", "properties": {"loadBalancerBackendAddresses": [%s]}}]}}`, strings.Join(members, ","))
		c.reads++
		c.reconcile()
	default:
		http.NotFound(w, r)
	}
}

func (c *cloud) reconcile() {
	nodes, err := c.Client.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{LabelSelector: "!" + corev1.LabelNodeExcludeBalancers})
	if err != nil || c.stuck || len(nodes.Items) == 0 {
		return
	}
	var pool []string
	for _, node := range nodes.Items {
		pool = append(pool, node.Name)
	}
	if !slices.Equal(pool, c.pool) {
		c.pool = pool
		c.changed(pool)
	}
}

// Do makes the cloud an Azure client's transport.
func (c *cloud) Do(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// A drainer is one of the two implementations.
type drainer func(c *cloud, timeout time.Duration, names ...string) error

func drainByBinary(c *cloud, timeout time.Duration, names ...string) error {
	client, err := azure.Simulated(c, "sub")
	require.NoError(c, err)
	cluster, err := pools.NewCluster(c.Config, pools.Policy{Timeout: timeout, Force: c.force})
	require.NoError(c, err)
	return cluster.Drain(c.Context(), client, balancerID, names)
}

func drainByScript(c *cloud, timeout time.Duration, names ...string) error {
	return c.script(timeout, "read_nodes; drain_nodes "+strings.Join(names, " "))
}

// script runs a command of the masters' program on the node "master", with real kubectl, jq and curl.
func (c *cloud) script(timeout time.Duration, command string) error {
	testprogram.Find(c, "jq")
	testprogram.Find(c, "curl")
	dir := c.TempDir()
	for name, text := range map[string]string{
		"kubeconfig": c.Kubeconfig,
		"azure.json": `{"subscriptionId": "sub", "resourceGroup": "rg", "userAssignedIdentityID": "masters"}`,
	} {
		require.NoError(c, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	text := "set -euo pipefail; cni=flannel cluster_name=shop cloud_config=azure.json\n" +
		fmt.Sprintf("drain_seconds=%.0f drain_force=%t\n", timeout.Seconds(), c.force)
	for _, name := range []string{"common", "nodes", "balancers", "drain"} {
		part, err := os.ReadFile("../../../infra/distro/kubeadm/scripts/" + name + ".sh")
		require.NoError(c, err)
		text += string(part)
	}
	bash := exec.Command(testprogram.Find(c, "bash"), "-c", text+`
node=master
step() { :; }
fail() { echo "$1"; exit 1; }
kube() { "$KUBECTL" --kubeconfig kubeconfig --cache-dir cache "$@"; }
arm_endpoint() { echo "http://$AZKUBE_METADATA_ADDRESS"; }
`+command)
	bash.Dir = dir
	bash.Env = []string{"PATH=" + os.Getenv("PATH"), "KUBECTL=" + testprogram.Find(c, "kubectl"), "AZKUBE_METADATA_ADDRESS=" + c.host}
	if output, err := bash.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}
