package pools

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/azure"
	"github.com/azkube/azkube/infra/spec"
)

// parse reads one letter an instance: o is outdated, n new, f new and failed, and . a number that is gone.
// A capital is not Ready.
func parse(letters string) (instances []azure.Instance, states map[string]nodeState) {
	states = map[string]nodeState{}
	for i, letter := range letters {
		if letter == '.' {
			continue
		}
		id := strconv.Itoa(i)
		instances = append(instances, azure.Instance{
			ID: id, Node: id, Running: true, LatestModel: letter != 'o' && letter != 'O', NeverJoined: letter == 'f',
		})
		states[id] = nodeState{ready: letter == 'o' || letter == 'n'}
	}
	return instances, states
}

func (s step) String() string {
	name := []string{"finish", "tag", "untag", "grow", "await", "remove", "discard"}[s.action]
	switch {
	case s.err != nil:
		return "stop: " + s.err.Error()
	case s.action == writeTag || s.action == grow:
		return fmt.Sprint(name, " ", s.count)
	}
	return strings.Join(append([]string{name}, numbers(s.instances)...), " ")
}

func TestTheNextStep(t *testing.T) {
	type set = ScaleSet
	noAPI, noQuota := errors.New("no API"), errors.New("no quota")
	full := strings.Repeat("o", spec.MaxScaleSet)
	for name, c := range map[string]struct {
		set ScaleSet
		tag *int
		// The run finds these instances, adds so many, and then sees those, by default the same.
		finds                string
		adds                 int
		sees                 string
		failure, unreachable error
		want                 string
	}{
		"a settled set needs nothing":        {set: set{Size: 2}, finds: "nn", want: "finish"},
		"the tag comes before the surge":     {set: set{Size: 2}, finds: "oo", want: "tag 2"},
		"a tag of another size is corrected": {set: set{Size: 2}, tag: new(1), finds: "oo", want: "tag 2"},
		"the tag goes last":                  {set: set{Size: 2}, tag: new(2), finds: "nn", want: "untag"},
		"a surge":                            {set: set{Size: 3, Surge: 2}, tag: new(3), finds: "ooo", want: "grow 2"},
		"no more than are outdated":          {set: set{Size: 3, Surge: 2}, tag: new(3), finds: "onn", want: "grow 1"},
		"a short pool is filled too":         {set: set{Size: 3, Surge: 1}, tag: new(3), finds: "oo", want: "grow 2"},
		"what fills it is waited for":        {set: set{Size: 2}, tag: new(2), finds: "N", adds: 1, sees: "NN", want: "await 1"},
		"the surge is waited for":            {set: set{Size: 2}, tag: new(2), finds: "oo", adds: 1, sees: "ooN", want: "await 2"},
		"then as many go":                    {set: set{Size: 2}, tag: new(2), finds: "oo", adds: 1, sees: "oon", want: "remove 1"},
		"so is a stopped run's":              {set: set{Size: 2, MayRemove: 1}, tag: new(2), finds: "ooN", want: "await 2"},

		"a shrink takes the broken first":  {set: set{Size: 2, MayRemove: 1}, tag: new(2), finds: "NNn", want: "remove 1"},
		"but the outdated before them":     {set: set{Size: 1, MayRemove: 2}, tag: new(1), finds: "oNn", want: "remove 0 1"},
		"a shrink comes before a roll":     {set: set{Size: 1, MayRemove: 2}, tag: new(1), finds: "ooo", want: "remove 2 1"},
		"no more go than the preview said": {set: set{Size: 1, MayRemove: 1}, tag: new(3), finds: "nnnn", want: "remove 3"},
		"nor than the size asks":           {set: set{Size: 2, MayRemove: 3}, tag: new(2), finds: "nnn", want: "remove 2"},
		"one that vanished counts":         {set: set{Size: 1, MayRemove: 2}, tag: new(1), finds: "nnn", sees: "nn", want: "remove 1"},
		"a newcomer is not shrunk away":    {set: set{Size: 1, MayRemove: 1}, tag: new(2), finds: "nn", sees: "nnN", want: "remove 1"},

		"the autoscaler adds": {
			set: set{Size: 2, Autoscales: true}, tag: new(2), finds: "oo", adds: 1, sees: "oonnn", want: "tag 4"},
		"the autoscaler removes": {
			set: set{Size: 3, Autoscales: true}, tag: new(3), finds: "ooo", adds: 1, sees: ".oon", want: "tag 2"},
		"it did so since the preview": {set: set{Size: 3, Autoscales: true}, tag: new(3), finds: "oo", want: "tag 2"},
		"a surge that vanishes is not bought again": {
			set: set{Size: 2, Autoscales: true}, finds: "oo", adds: 1, want: "stop: " + errSurgeGone.Error()},

		"a failed surge is deleted": {
			set: set{Size: 2}, tag: new(2), finds: "oo", adds: 2, sees: "oonf", failure: noQuota, want: "discard 3"},
		"what is left of it keeps the tag": {
			set: set{Size: 2}, tag: new(2), finds: "oo", adds: 2, sees: "oon", failure: noQuota, want: "stop: no quota"},
		"with nothing left the tag goes": {set: set{Size: 2}, tag: new(2), finds: "oo", adds: 1, failure: noQuota, want: "untag"},

		"without the API a pool shrinks": {
			set: set{Size: 1, MayRemove: 1}, tag: new(1), finds: "oo", unreachable: noAPI, want: "remove 1"},
		"but begins no roll": {set: set{Size: 2}, finds: "oo", unreachable: noAPI, want: "stop: no API"},
		"and goes on with none": {
			set: set{Size: 2, MayRemove: 1}, tag: new(2), finds: "oon", unreachable: noAPI, want: "stop: no API"},

		"at Azure's limit one goes first": {set: set{Size: 1000}, tag: new(1000), finds: full, want: "remove 999"},
		"and its successor comes, also in the next run": {
			set: set{Size: 1000, Surge: 5, Autoscales: true}, tag: new(1000), finds: full[1:], want: "grow 1"},
	} {
		t.Run(name, func(t *testing.T) {
			c.set.Revision = "new"
			instances, states := parse(c.finds)
			p := begin(c.set, c.tag, instances).after(step{action: grow, count: c.adds})
			p.failure, p.unreachable = c.failure, c.unreachable
			if c.sees != "" {
				instances, states = parse(c.sees)
			}
			require.Equal(t, c.want, p.see(instances).next(states).String())
		})
	}
}
