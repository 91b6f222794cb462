package pools_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/pools"
	"github.com/azkube/azkube/automation/internal/simtest"
	"github.com/azkube/azkube/automation/simulator"
	"github.com/azkube/azkube/infra/spec"
)

// model changes a scale set's revision, and with it what its instances run.
func model(revision string) string {
	return fmt.Sprintf(`virtualMachineProfile.extensionProfile.extensions: [{name: join, publisher: Microsoft.Azure.Extensions,
		type: CustomScript, typeHandlerVersion: '2.1', forceUpdateTag: %s.0, settings: {commandToExecute: %[1]s}}]`, revision)
}

type rig struct {
	*simtest.World
	pools.Operator
	guests *simtest.Guests
	set    pools.ScaleSet
}

// newRig has a scale set of revision "old" in three zones, which should be of revision "new".
func newRig(t *testing.T, size int, guests *simtest.Guests) rig {
	w := simtest.New(t, simulator.Options{Guests: guests}, fmt.Sprintf("new set {sku.capacity: %d, zones: ['1', '2', '3'], %s}", size, model("old")))
	operator := pools.Operator{Azure: w.Client(), Nodes: pools.NoHosts{}, ReadyTimeout: time.Minute, Say: t.Logf}
	return rig{w, operator, guests, pools.ScaleSet{Pool: "web", ID: w.ID("set"), Revision: "new", Size: size}}
}

func (r rig) outdated(t *testing.T) []string {
	nodes, err := pools.Outdated(t.Context(), r.Client(), r.set)
	require.NoError(t, err)
	return nodes
}

func TestARollStaysWithinItsSurgeWhereverItStops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 2, 10, 11, 25} {
		running, fewest, most := 0, size, 0
		r := newRig(t, size, &simtest.Guests{
			Booted: func(simulator.Machine) { running++; most = max(most, running) },
			Killed: func(simulator.Machine) { running--; fewest = min(fewest, running) },
		})
		r.Must("edit set {" + model("new") + "}")
		// A refusal that the SDK does not retry.
		r.Inject(simulator.Fault{Op: "delete", Accepted: true, Match: func(simulator.Write) bool { return random.IntN(4) == 0 }})
		for attempts := 0; r.Roll(t.Context(), r.set) != nil; attempts++ {
			require.Less(t, attempts, 100)
		}
		require.Empty(t, r.outdated(t))
		require.Equal(t, []int{size, size, size + spec.Surge(size)}, []int{running, fewest, most})
	}
}

func TestANewModelOfTheSameRevisionRollsNothing(t *testing.T) {
	r := newRig(t, 2, &simtest.Guests{})
	r.Must("edit set {virtualMachineProfile.osProfile.customData: aGk=}")
	require.Len(t, r.outdated(t), 2)
	r.set.Revision = "old"
	require.Empty(t, r.outdated(t))
}

func TestARollKeepsTheAutoscalersSize(t *testing.T) {
	r := newRig(t, 4, &simtest.Guests{})
	r.Must("edit set {" + model("new") + "}")
	r.set.Size, r.set.Autoscales = 50, true
	require.NoError(t, r.Roll(t.Context(), r.set))
	require.Equal(t, []string{"set-000004", "set-000005", "set-000006", "set-000007"}, r.guests.Running())
}

func TestARollWhoseNewNodesFailTakesNoOldOneAndCanBeReverted(t *testing.T) {
	r := newRig(t, 2, &simtest.Guests{Answer: func(_ simulator.Machine, script simulator.Script) (result simulator.Result) {
		if script.Text == "new" {
			result.ExitCode = 1
		}
		return result
	}})
	r.Must("edit set {" + model("new") + "}")
	require.ErrorContains(t, r.Roll(t.Context(), r.set), "VMExtensionProvisioningError")
	neverJoined, err := pools.NeverJoined(t.Context(), r.Client(), r.set.ID)
	require.NoError(t, err)
	require.Equal(t, []string{"2"}, neverJoined)

	r.Must("edit set {" + model("old") + "}")
	r.set.Revision = "old"
	require.NoError(t, r.Roll(t.Context(), r.set))
	require.Equal(t, []string{"set-000000", "set-000001"}, r.guests.Running())
}

func TestAShrinkKeepsTheZonesEven(t *testing.T) {
	r := newRig(t, 7, &simtest.Guests{})
	// Zone 1 keeps 0, 3 and 6, zone 2 keeps 4, and zone 3 keeps 5.
	for _, number := range []string{"1", "2"} {
		require.NoError(t, r.Delete(t.Context(), r.set.ID+"/virtualMachines/"+number))
	}
	r.set.Size = 3
	require.NoError(t, r.Shrink(t.Context(), r.set))
	require.Equal(t, []string{"set-000000", "set-000004", "set-000005"}, r.guests.Running())
}

// A disk cannot leave its zone, so its pod would never start again.
func TestARollLeavesNoZoneEmptyWhereverAzurePutsTheSurge(t *testing.T) {
	for _, preference := range []string{"'1', '2', '3'", "'2', '3', '1'", "'3', '2', '1'"} {
		for _, size := range []int{3, 4, 5} {
			r := newRig(t, size, &simtest.Guests{})
			// Among the emptiest zones, the simulator takes the first that is listed.
			r.Must("edit set {zones: [" + preference + "], " + model("new") + "}")
			require.NoError(t, r.Roll(t.Context(), r.set))
			instances, err := r.Instances(r.set.ID)
			require.NoError(t, err)
			var zones []string
			for _, instance := range instances {
				zones = append(zones, instance.Strs("zones")...)
			}
			require.Subset(t, zones, []string{"1", "2", "3"}, "%d instances, preferring %s", size, preference)
		}
	}
}
