package change_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
)

func record(t *testing.T, settings string) change.Record {
	t.Helper()
	history := distro.History{Simulated: true}
	loaded, err := catalog.Load(spectest.Source(t, settings), history, nil)
	require.NoError(t, err)
	distribution, err := loaded.Kind.New(distro.Setup{Cluster: loaded.Cluster, Suffix: "0123abcd", Secrets: distro.ScratchSecrets{}, History: history})
	require.NoError(t, err)
	_, managed := distribution.(distro.Managed)
	return change.NewRecord(loaded.Cluster, distribution.Needs(), managed)
}

func TestWhatARunningClusterCannotTakeIsRefused(t *testing.T) {
	const none = "distribution: none\n"
	for _, c := range []struct {
		last, next string
		consent    change.Consent
		refusal    string
	}{
		{"kubernetesVersion: 1.35.2", "kubernetesVersion: 1.36.0", change.Consent{}, ""},
		{"kubernetesVersion: 1.35.2", "kubernetesVersion: 1.35.1", change.Consent{}, "cannot be downgraded"},
		{"kubernetesVersion: 1.35.2", "kubernetesVersion: 1.36.0\nmasters: {count: 5}", change.Consent{}, "apply one, then the other"},
		{"kubernetesVersion: 1.35.2", "kubernetesVersion: 1.36.0", change.Consent{Replace: "m"}, "apply one, then the other"},
		{"kubernetesVersion: 1.35.2", "kubernetesVersion: 1.36.0", change.Consent{Replace: "m", Unfinished: true}, ""},
		{"pools: {a: {}}", "pools: {a: {kind: vms}}", change.Consent{}, "a pool keeps its kind"},
		{"pools: {a: {}}", "pools: {a: {spot: true}}", change.Consent{}, "cannot change this from false"},
		{"pools: {a: {}}", "pools: {a: {vmSize: Standard_D4ps_v6}}", change.Consent{}, "from an x64 size"},
		{"pools: {a: {}}", "pools: {a: {count: 2}}", change.Consent{}, "cannot choose or drain"},
		{"pools: {a: {}}", "pools: {a: {count: 2}}", change.Consent{Drained: true}, ""},
		{"pools: {a: {}}", "pools: {a: {autoscaling: {max: 1}}}", change.Consent{}, ""},
		{none, none + "masters: {count: 1}", change.Consent{}, "would delete live etcd members"},
		{none, none + "masters: {count: 1}", change.Consent{Undrained: true}, ""},
		{none, none + "masters: {count: 1}", change.Consent{Undrained: true, Replace: "m"}, "while one is replaced"},
		{none + "pools: {a: {kind: vms}}", none + "pools: {a: {kind: vms, generation: 1}}", change.Consent{}, "every machine of the pool at once"},
	} {
		refusals := change.Check(record(t, c.last), record(t, c.next), c.consent).Errors().String()
		if c.refusal == "" {
			assert.Empty(t, refusals, c.next)
		}
		assert.Contains(t, refusals, c.refusal, c.next)
	}
}

func TestThePlanSpeaksOfTheCluster(t *testing.T) {
	last := record(t, "masters: {count: 5}\npools: {a: {}, b: {dataDisks: {sizeGb: 1}}, c: {}, d: {}}")
	next := record(t, "masters: {count: 3}\npools: {a: {count: 1}, c: {labels: {x: y}}, d: {}}")
	last.Endpoint, next.Endpoint, next.Masters[1].Name = "https://old", "https://new", "successor"
	assert.Equal(t, `Master roll 1 of 1: shop-master-1 is replaced by successor
Masters removed: shop-master-3, shop-master-4
Fewest running etcd voters on the way: 3
Pool a: shrink (3 to 1 nodes)
Pool b: remove (3 to 0 nodes)
Pool c: roll (3 to 3 nodes)
Drained: shop-master-1, shop-master-3, shop-master-4, 2 of the instances of shop-a, every instance of shop-b, every instance of shop-c
Data deleted: the disks of shop-master-1; the disks of shop-master-3; the disks of shop-master-4; the OS disks of 2 of the instances of shop-a; `+
		`the OS and data disks of every instance of shop-b; the OS disks of every instance of shop-c
The endpoint changes from https://old to https://new`, strings.Join(change.Describe(&last, next, "").Lines(), "\n"))
	assert.Empty(t, change.Describe(&next, next, "").Lines())
}
