package pools

import (
	"errors"
	"slices"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/spec"
)

type action int

const (
	// finish ends the work on a scale set, with the step's error if it has one.
	finish action = iota
	writeTag
	removeTag
	grow
	awaitReady
	// remove drains and deletes.
	remove
	// discard is remove for the instances that this run added and that failed.
	discard
)

// step is the next thing to do to a scale set.
type step struct {
	action action
	// count is the size to write, or how many instances to add.
	count int
	// instances are those to wait for, or those that go.
	instances []azure.Instance
	err       error
}

var errSurgeGone = errors.New(
	"the new instances are gone again: spot capacity was taken back, or something else resizes the scale set")

// progress is what one run knows of a scale set. Nothing in this file calls Azure or Kubernetes.
type progress struct {
	// Size follows what others do to the scale set, and MayRemove counts down.
	ScaleSet
	tag *int
	// original are the instances that the run found, and instances those of its last look.
	original, instances []azure.Instance
	// asked is how many were asked for since the last look. added came of that, and have replaced none yet.
	asked int
	added []azure.Instance
	// lost says that some of those have vanished, or never came.
	lost bool
	// failure is why the last surge failed. unreachable is why nodes cannot be seen.
	failure, unreachable error
}

// begin allows for what has changed since the preview.
func begin(set ScaleSet, tag *int, instances []azure.Instance) progress {
	have := len(instances)
	set.MayRemove = max(0, min(set.MayRemove, have-set.Size))
	awaitsSuccessor := set.Size == spec.MaxScaleSet && have == set.Size-1
	if have > set.Size || set.Autoscales && !awaitsSuccessor {
		set.Size = have - set.MayRemove
	}
	return progress{ScaleSet: set, tag: tag, original: instances, instances: instances}
}

// see takes in a new list of the instances. What the run did not do itself, it does not undo.
func (p progress) see(instances []azure.Instance) progress {
	_, appeared := partition(instances, among(p.instances))
	_, vanished := partition(p.instances, among(instances))
	ours := min(p.asked, len(appeared))
	p.Size += len(appeared) - ours

	kept, lost := partition(p.added, among(instances))
	p.added = slices.Concat(kept, appeared[:ours])
	p.lost = p.lost || len(lost) > 0 || ours < p.asked

	// An instance that vanished is one less to remove, before it makes the pool smaller.
	taken := len(vanished) - len(lost)
	spared := min(taken, p.MayRemove)
	p.MayRemove -= spared
	if p.Autoscales {
		p.Size = max(0, p.Size-(taken-spared))
	}
	p.instances, p.asked = instances, 0
	return p
}

// after takes in a step that was done.
func (p progress) after(s step) progress {
	switch s.action {
	case writeTag:
		p.tag = &s.count
	case removeTag:
		p.tag = nil
	case grow:
		p.asked = s.count
	case remove, discard:
		_, p.instances = partition(p.instances, among(s.instances))
		p.MayRemove = max(0, p.MayRemove-len(s.instances))
		p.added, p.lost = nil, false
	case finish, awaitReady:
	}
	return p
}

// next keeps the tag at the size for as long as the scale set is, or is about to be, of another.
func (p progress) next(states map[string]nodeState) step {
	s := p.work(states)
	owes := s.action != finish || s.err != nil && len(p.instances) != p.Size
	switch {
	case owes && (p.tag == nil || *p.tag != p.Size):
		return step{action: writeTag, count: p.Size}
	case !owes && p.tag != nil:
		return step{action: removeTag}
	}
	return s
}

func (p progress) work(states map[string]nodeState) step {
	failed, _ := partition(p.instances, func(instance azure.Instance) bool { return instance.NeverJoined })
	if failed, _ = partition(failed, among(p.added)); failed != nil {
		return step{action: discard, instances: failed}
	}
	if p.failure != nil {
		return step{err: p.failure}
	}
	current, outdated := partition(p.instances, p.current)
	going := p.going(current, outdated, states)
	_, staying := partition(current, among(going))
	if outdated != nil && p.unreachable != nil && (p.MayRemove == 0 || staying != nil) {
		return step{err: p.unreachable}
	}

	surge := min(len(outdated), max(1, p.Surge))
	if surge > 1 && surge == len(outdated) && mayMissZone(current, outdated, surge) {
		surge-- // One more surge follows, and goes to the zone that this one leaves empty.
	}
	missing := min(p.Size+surge, spec.MaxScaleSet) - len(p.instances)
	if len(going) == 0 && missing > 0 {
		if p.lost {
			return step{err: errSurgeGone}
		}
		return step{action: grow, count: missing}
	}

	// A plain shrink relies on no node: it takes the broken ones first.
	if outdated == nil {
		staying, _ = partition(staying, among(p.added))
	}
	if _, unready := partition(staying, func(i azure.Instance) bool { return states[i.Node].ready }); unready != nil {
		return step{action: awaitReady, instances: unready}
	}
	if len(going) > 0 {
		return step{action: remove, instances: going}
	}
	return step{}
}

// going are the instances beyond the size, the outdated first.
func (p progress) going(current, outdated []azure.Instance, states map[string]nodeState) []azure.Instance {
	excess := max(0, len(p.instances)-p.Size)
	if excess == 0 && len(p.instances) >= spec.MaxScaleSet {
		excess = 1 // There is no room to surge, so one node goes before its successor comes.
	}
	going := choose(outdated, current, states, excess)
	found, _ := partition(current, among(p.original))
	return append(going, choose(found, nil, states, max(0, p.MayRemove-len(going)))...)
}
