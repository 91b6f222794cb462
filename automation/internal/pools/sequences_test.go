package pools

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/spec"
)

// world is a scale set in three zones with its nodes, on which steps are played.
type world struct {
	*testing.T
	random *rand.Rand
	// set has the size that the user and the autoscaler want.
	set       ScaleSet
	instances []azure.Instance
	states    map[string]nodeState
	tag       *int
	made      int
	// interruptions and scalings are how many are still to come.
	interruptions, scalings int
}

func (w *world) add(count int, current bool) {
	for range count {
		zones := []string{"1", "2", "3"}
		w.random.Shuffle(3, func(a, b int) { zones[a], zones[b] = zones[b], zones[a] })
		perZone := w.perZone()
		zone := slices.MinFunc(zones, func(a, b string) int { return perZone[a] - perZone[b] })
		id := strconv.Itoa(w.made)
		w.made++
		w.instances = append(w.instances, azure.Instance{ID: id, Node: id, Zone: zone, Running: true, LatestModel: current})
	}
}

func (w *world) perZone() map[string]int {
	counts := map[string]int{}
	for _, instance := range w.instances {
		counts[instance.Zone]++
	}
	return counts
}

func (w *world) ready() int {
	ready, _ := partition(w.instances, func(instance azure.Instance) bool { return w.states[instance.Node].ready })
	return len(ready)
}

func (w *world) join(chance int) {
	for _, instance := range w.instances {
		if w.random.IntN(chance) == 0 {
			w.states[instance.Node] = nodeState{ready: true, cordoned: w.states[instance.Node].cordoned}
		}
	}
}

// preview makes a target as the planner does: from the tag, if an autoscaled pool has one.
func (w *world) preview() ScaleSet {
	set := w.set
	if set.Autoscales && w.tag != nil {
		set.Size = *w.tag
	} else if set.Autoscales {
		set.Size = len(w.instances)
	}
	set.MayRemove = max(0, len(w.instances)-set.Size)
	return set
}

// autoscale adds instances, or takes the first away, and returns those that it added.
func (w *world) autoscale() []azure.Instance {
	w.scalings--
	if w.random.IntN(2) == 0 && w.set.Size > 1 && len(w.instances) == w.set.Size {
		w.instances = w.instances[1:]
		w.set.Size--
		return nil
	}
	count := 1 + w.random.IntN(3)
	w.add(count, true)
	w.set.Size += count
	return w.instances[len(w.instances)-count:]
}

// run reports whether it came to its end.
func (w *world) run() bool {
	set := w.preview()
	p, budget := begin(set, w.tag, w.instances), set.MayRemove
	var scaled []azure.Instance
	for range 10_000 {
		if w.scalings > 0 && w.random.IntN(4) == 0 {
			scaled = append(scaled, w.autoscale()...)
		}
		w.join(2)
		p = p.see(w.instances)
		s := p.next(w.states)
		require.NoError(w, s.err)
		interrupted := w.interruptions > 0 && w.random.IntN(3) == 0
		switch s.action {
		case finish:
			return true
		case writeTag:
			w.tag = &s.count
		case removeTag:
			w.tag = nil
		case grow:
			require.Equal(w, &w.set.Size, w.tag, "a surge without the right tag")
			w.add(s.count, true)
			require.LessOrEqual(w, len(w.instances), min(w.set.Size+w.set.Surge, spec.MaxScaleSet))
		case remove:
			require.False(w, slices.ContainsFunc(s.instances, among(scaled)), "the autoscaler's instance goes")
			current, _ := partition(s.instances, set.current)
			budget -= len(current)
			require.GreaterOrEqual(w, budget, 0, "more go than the preview said")
			w.remove(s.instances, interrupted)
		case awaitReady, discard:
		}
		if interrupted {
			w.interruptions--
			return false
		}
		p = p.after(s)
	}
	require.FailNow(w, "the run does not end")
	return false
}

// remove may stop with all of the nodes cordoned, and only some deleted.
func (w *world) remove(going []azure.Instance, interrupted bool) {
	least := min(w.ready(), w.set.Size, spec.MaxScaleSet-1)
	for _, instance := range going {
		w.states[instance.Node] = nodeState{ready: w.states[instance.Node].ready, cordoned: true}
	}
	_, staying := partition(w.instances, among(going))
	if !slices.ContainsFunc(going, func(instance azure.Instance) bool { return !instance.LatestModel }) {
		require.False(w, slices.ContainsFunc(staying, func(instance azure.Instance) bool { return !instance.LatestModel }),
			"a current instance goes before an outdated one")
	}
	if interrupted {
		going = going[:w.random.IntN(len(going)+1)]
	}
	_, w.instances = partition(w.instances, among(going))
	require.GreaterOrEqual(w, w.ready(), least, "too few nodes are Ready")
}

func (w *world) settle() {
	for !w.run() {
		w.Log("interrupted")
	}
	require.Len(w, w.instances, w.set.Size)
	require.Nil(w, w.tag)
	_, outdated := partition(w.instances, w.set.current)
	require.Empty(w, outdated)
}

func newWorld(t *testing.T, seed int) *world {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	set := ScaleSet{Revision: "new", Surge: 1 + random.IntN(5)}
	return &world{T: t, random: random, set: set, states: map[string]nodeState{}, interruptions: random.IntN(12)}
}

func eachSeed(t *testing.T, count int, test func(*world)) {
	for seed := range count {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(newWorld(t, seed)) })
	}
}

func TestAnyPoolEndsAtItsSizeWhereverItIsInterrupted(t *testing.T) {
	eachSeed(t, 500, func(w *world) {
		w.add(w.random.IntN(15), false)
		w.add(w.random.IntN(6), true)
		w.join(1 + w.random.IntN(2))
		w.set.Size = w.random.IntN(15)
		w.settle()
	})
}

func TestAnAutoscaledRollEndsAtTheAutoscalersSizeWhereverItIsInterrupted(t *testing.T) {
	eachSeed(t, 500, func(w *world) {
		w.set.Size, w.set.Autoscales, w.scalings = 1+w.random.IntN(20), true, w.random.IntN(4)
		w.add(w.set.Size, false)
		w.join(1)
		w.settle()
	})
}

// A disk cannot leave its zone, so its pod would never start again.
func TestARollLeavesNoZoneEmptyWhereverItIsInterrupted(t *testing.T) {
	eachSeed(t, 500, func(w *world) {
		w.set.Size = 3 + w.random.IntN(6)
		w.add(w.set.Size, false)
		w.join(1)
		w.settle()
		require.Len(w, w.perZone(), 3)
	})
}

func TestARollAtAzuresLimitIsOneNodeShortAtMost(t *testing.T) {
	eachSeed(t, 6, func(w *world) {
		w.set.Size, w.set.Autoscales = spec.MaxScaleSet-w.random.IntN(2), w.random.IntN(2) == 0
		w.add(3, false)
		w.add(w.set.Size-3, true)
		w.join(1)
		w.settle()
	})
}
