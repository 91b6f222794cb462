//go:build lab

package lab

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/azkube/azkube/automation/internal/deploy"
	"github.com/azkube/azkube/automation/lab/internal/site"
	"github.com/azkube/azkube/automation/simulator"
	"github.com/azkube/azkube/infra/spec"
)

// TestAzure has Azure's own controllers serve an application, in an existing group and network.
func TestAzure(t *testing.T) {
	const subnets = "/subscriptions/" + simulator.SubscriptionID +
		"/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/shared/subnets/"
	c := newCluster(t, 1, 2)
	c.config.ResourceGroup = spec.ResourceGroup{Name: "shared", Existing: true}
	c.config.Network.Existing = spec.ExistingSubnets{MastersSubnetID: subnets + "masters", NodesSubnetID: subnets + "nodes"}
	c.config.API.AllowedCIDRs = nil
	c.editPool(func(p *spec.Pool) { p.Zones = []int{1, 2} })
	var app application
	var public, internal string

	c.step(t, "install", func(t *testing.T) {
		c.up(t)
		c.requireWhole(t)
		app = c.newApplication(t)
	})
	c.step(t, "a public and an internal Service get addresses and answer", func(t *testing.T) {
		app.expose(t, "public", false)
		app.expose(t, "internal", true)
		public, internal = app.awaitAnswer(t, "public"), app.awaitAnswer(t, "internal")
	})
	c.step(t, "a claim gets a disk", func(t *testing.T) { app.awaitDiary(t, 1) })
	t.Run("an ordinary pod cannot reach instance metadata", c.checkMetadataIsForHosts)
	c.step(t, "a second up is empty, and keeps the Services", func(t *testing.T) {
		c.checkNothingIsLeftToDo(t)
		assert.NoError(t, fetchGreeting(t.Context(), public))
		assert.NoError(t, fetchGreeting(t.Context(), internal))
	})
	c.step(t, "a roll loses no request, and the disk follows its pod", func(t *testing.T) {
		before := app.awaitDiary(t, 1)
		c.editPool(func(p *spec.Pool) { p.Labels["tier"] = "batch" })
		requireNoCallFails(t, []string{public, internal}, func() { c.up(t) })
		c.requireWhole(t)
		after := app.awaitDiary(t, 2)
		assert.Equal(t, before[0], after[0])
		assert.NotEqual(t, before[0], after[len(after)-1], "the pod has a new node")
	})
	c.step(t, "without its role the controller fails, until up assigns it again", func(t *testing.T) {
		c.revokeRoleOn(t, "/resourceGroups/shared")
		app.expose(t, "late", false)
		eventually(t, func(retry *assert.CollectT) {
			ofService := meta.ListOptions{FieldSelector: "involvedObject.name=late"}
			events, err := c.api.CoreV1().Events(app.namespace).List(t.Context(), ofService)
			require.NoError(retry, err)
			assert.Contains(retry, events.String(), "AuthorizationFailed")
		})
		c.up(t)
		app.awaitAnswer(t, "late")
	})
	c.step(t, "destroy leaves only the disk, and reports it", c.checkDestroyReportsTheDisk)
}

func (c *cluster) checkMetadataIsForHosts(t *testing.T) {
	const url = "http://" + site.MetadataAddress + "/metadata/instance?api-version=2021-10-01"
	node, namespace := c.nodes(t, workerLabel)[0].Name, c.namespace(t)
	assert.Contains(t, c.shell(t, node, "curl -fsS -H Metadata:true '"+url+"'"), node)
	// The mirror is the metadata's neighbour, so the pod's failure is not that of its whole network.
	c.startPod(t, namespace, "curious", node, `get() { timeout 5 wget -qO /dev/null --header Metadata:true "$1" 2>/dev/null; }
		until get http://mirror.lab.test/; do sleep 1; done
		if get '`+url+`'; then echo open; else echo closed; fi`)
	eventually(t, func(retry *assert.CollectT) {
		assert.Contains(retry, application{c, namespace}.logOf(t.Context(), retry, "curious"), "closed")
	})
}

func (c *cluster) revokeRoleOn(t *testing.T, scope string) {
	resources, err := c.azure.Resources()
	require.NoError(t, err)
	for _, resource := range resources {
		if strings.HasSuffix(resource.Type, ":RoleAssignment") && strings.HasSuffix(resource.Inputs.Str("scope"), scope) {
			require.NoError(t, c.azure.Delete(t.Context(), resource.ID))
			return
		}
	}
	t.Fatalf("the stack assigned no role on %s", scope)
}

func (c *cluster) checkDestroyReportsTheDisk(t *testing.T) {
	var result deploy.Result
	require.NoError(t, json.Unmarshal([]byte(c.succeed(t, "destroy", "--json")), &result))
	require.Len(t, result.Leftovers, 1)
	assert.Equal(t, "Microsoft.Compute/disks", result.Leftovers[0].Type)
	resources, err := c.azure.Resources()
	require.NoError(t, err)
	var left []string
	for _, resource := range resources {
		left = append(left, resource.Name)
	}
	assert.ElementsMatch(t, []string{"network", "shared", "masters", "nodes", "shared", result.Leftovers[0].Name}, left)
}
