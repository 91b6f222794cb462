package inventory_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sebdah/goldie/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
	"github.com/azkube/azkube/internal/testprogram"
)

func build(t *testing.T, settings string) (distro.Distribution, distro.Provisioned, distro.Machines) {
	t.Helper()
	loaded, err := catalog.Load(spectest.Source(t, settings), distro.History{}, nil)
	require.NoError(t, err)
	made, err := loaded.Kind.New(distro.Setup{Cluster: loaded.Cluster, Suffix: "0123abcd"})
	require.NoError(t, err)
	set := made.Needs().Names
	machines := distro.Machines{Pools: map[string][]distro.Machine{}}
	for slot := range loaded.Cluster.Masters.Count {
		machines.Masters = append(machines.Masters, distro.Machine{Name: set.Master(slot, ""), PrivateIP: fmt.Sprint("10.0.0.", 4+slot)})
	}
	for number, name := range loaded.Cluster.PoolNames() {
		for i := range loaded.Cluster.Pools[name].Count {
			worker := distro.Machine{Name: set.Worker(name, i, ""), PrivateIP: fmt.Sprintf("10.0.%d.%d", 16+number, 4+i)}
			machines.Pools[name] = append(machines.Pools[name], worker)
		}
	}
	return made, distro.SampleProvisioned(loaded.Cluster, set), machines
}

func inventory(t *testing.T, settings string, change func(*distro.Machines)) string {
	t.Helper()
	made, provisioned, machines := build(t, settings)
	change(&machines)
	outputs, err := made.Outputs(provisioned, machines)
	require.NoError(t, err)
	return outputs.Inventory
}

func addJumpHost(machines *distro.Machines) {
	machines.JumpHost = &distro.Machine{Name: "shop-jumphost", PrivateIP: "10.0.0.20", PublicIP: "203.0.113.20"}
}

func TestInventoryOfAPublicCluster(t *testing.T) {
	text := inventory(t, `{distribution: kubespray, kubernetesVersion: 1.35.1, network: {cni: cilium},
api: {port: 8443, extraSans: ["*.example.com"]}, pools: {web-front: {count: 2, maxPods: 60, labels: {tier: web}, taints: ["a=b:NoSchedule"]}}}`, addJumpHost)
	goldie.New(t).Assert(t, "public", []byte(text))
}

func TestPrivateClusterAvoidsItsLoadBalancer(t *testing.T) {
	text := inventory(t, `{distribution: kubespray, api: {visibility: private}}`, func(*distro.Machines) {})
	assert.NotContains(t, text, "loadbalancer_apiserver:")
	assert.Contains(t, text, "loadbalancer_apiserver_localhost: true")
	assert.Contains(t, text, `- "api.shop.azkube.internal"`)
	assert.NotContains(t, text, "kube_version", "Kubespray's own default applies")
}

func TestPublicAddressIsForSSHOnly(t *testing.T) {
	text := inventory(t, `{distribution: none}`, func(machines *distro.Machines) { machines.Masters[0].PublicIP = "203.0.113.7" })
	assert.Regexp(t, `ansible_host: 203.0.113.7\s+ip: 10.0.0.4\n`, text)
}

func TestAnsibleReadsIt(t *testing.T) {
	const clientID = `{{ lookup('env', 'HOME') }} {% raw %} "quoted": #`
	path := filepath.Join(t.TempDir(), "hosts.yaml")
	settings := fmt.Sprintf(`{distribution: kubespray, api: {oidc: {issuerUrl: "https://id.example.com", clientId: %q}},
pools: {web: {count: 12, labels: {"on": "no", version: "1.30"}}, idle: {count: 0}}}`, clientID)
	require.NoError(t, os.WriteFile(path, []byte(inventory(t, settings, addJumpHost)), 0o600))
	ansible := func(program string, args ...string) []byte {
		command := exec.Command(testprogram.Find(t, program), append([]string{"-i", path}, args...)...)
		var warnings strings.Builder
		command.Stderr = &warnings
		command.Env = append(os.Environ(), "ANSIBLE_HOME="+t.TempDir(), "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1")
		out, err := command.Output()
		require.NoError(t, err, "%s%s", out, warnings.String())
		assert.NotContains(t, warnings.String(), "WARNING")
		return out
	}

	var groups map[string]struct {
		Hosts, Children []string
		Hostvars        map[string]struct {
			Labels   map[string]string `json:"node_labels"`
			ClientID struct {
				Text string `json:"__ansible_unsafe"`
			} `json:"kube_oidc_client_id"`
			SSHArguments string `json:"ansible_ssh_common_args"`
		}
	}
	require.NoError(t, json.Unmarshal(ansible("ansible-inventory", "--list"), &groups))
	masters := []string{"shop-master-0", "shop-master-1", "shop-master-2"}
	assert.Equal(t, masters, groups["kube_control_plane"].Hosts)
	assert.Equal(t, masters, groups["etcd"].Hosts)
	assert.Equal(t, []string{"shop-jumphost"}, groups["bastion"].Hosts)
	assert.Equal(t, []string{"kube_control_plane", "kube_node"}, groups["k8s_cluster"].Children)
	assert.Equal(t, []string{"pool_idle", "pool_web"}, groups["kube_node"].Children)
	require.Len(t, groups["pool_web"].Hosts, 12)
	for i, name := range groups["pool_web"].Hosts {
		assert.Equal(t, fmt.Sprint("shop-web-", i), name)
	}
	hosts := groups["_meta"].Hostvars
	assert.Equal(t, map[string]string{"on": "no", "version": "1.30"}, hosts["shop-web-11"].Labels)
	assert.Equal(t, clientID, hosts["shop-master-0"].ClientID.Text, "Ansible marks what it will never expand")
	assert.Contains(t, hosts["shop-web-0"].SSHArguments, "azureuser@203.0.113.20")
	assert.Empty(t, hosts["shop-jumphost"].SSHArguments)
}

func TestMachinesAreTaggedAndPrepared(t *testing.T) {
	made, provisioned, _ := build(t, `{distribution: none, pools: {bare: {}, data: {dataDisks: [{sizeGb: 8, mountPath: /data}]}}}`)
	needs := made.Needs()
	assert.Equal(t, distro.Role{Tags: map[string]string{"roles": "kube_control_plane,etcd"}}, needs.Masters)
	assert.Equal(t, "kube_node", needs.Pools["bare"].Tags["roles"])
	master, err := made.MasterBoot(provisioned)
	require.NoError(t, err)
	assert.Contains(t, master.Script.Source, "mount_disk 0 '/var/lib/etcd'")
	data, err := made.PoolBoot("data", provisioned)
	require.NoError(t, err)
	assert.Contains(t, data.Script.Source, "mount_disk 0 '/data'")
	bare, err := made.PoolBoot("bare", provisioned)
	require.NoError(t, err)
	assert.Empty(t, bare.Script.Source)
}

func TestRefusesWhatItCannotHonour(t *testing.T) {
	for settings, problem := range map[string]string{
		`{distribution: kubespray, admins: [a]}`:                         "azkube:admins: remove it",
		`{distribution: kubespray, pools: {a: {kind: scaleSet}}}`:        "needs vms",
		`{distribution: kubespray, pools: {a: {autoscaling: {max: 3}}}}`: "azkube:pools.a.autoscaling: remove it",
		`{distribution: kubespray, tags: {Roles: x}}`:                    "azkube sets this tag",
		`{distribution: none, kubernetesVersion: 1.35.1}`:                "azkube:kubernetesVersion: remove it",
	} {
		_, err := catalog.Load(spectest.Source(t, settings), distro.History{}, nil)
		assert.ErrorContains(t, err, problem, settings)
	}
	loaded, err := catalog.Load(spectest.Source(t, `distribution: kubespray`), distro.History{}, nil)
	require.NoError(t, err)
	assert.Contains(t, loaded.Warnings.String(), "no installer can log in")
}
