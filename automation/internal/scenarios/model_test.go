package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/azkube/azkube/automation/simulator"
)

// model is a cluster's membership, changed as the gates' contract says. It notes every breach of what
// the program promises.
type model struct {
	sync.Mutex
	// nodes are the machines that are etcd members, or run pods.
	nodes map[string]bool
	// cordoned are the workers that a gate drained, which come back if a later gate expects them.
	cordoned map[string]bool
	// unschedulable and drained are what the binary has done to nodes through the API.
	unschedulable, drained map[string]bool
	// machines are all that exist, and deleted those that went in this update.
	machines map[string]bool
	deleted  []string
	// passed is, by slot, the machine whose gate last succeeded.
	passed   map[string]string
	founders map[string]bool
	founded  int
	// slots is how many the configuration keeps.
	slots int
	// crashIn makes a script fail after so many more steps, if it is positive.
	crashIn  int
	breaches []string
}

var (
	masterName   = regexp.MustCompile(`^shop-master-(\d)-`)
	expectedLine = regexp.MustCompile(`(?m)^\{"masters":.*$`)
)

// nodeName is in lower case, as an instance's host name need not be.
func nodeName(machine simulator.Machine) string { return strings.ToLower(machine.Name) }

func isInstance(name string) bool { return strings.HasPrefix(name, "shop-web-") }

func newModel() *model {
	return &model{
		nodes: map[string]bool{}, cordoned: map[string]bool{}, unschedulable: map[string]bool{}, drained: map[string]bool{},
		machines: map[string]bool{}, passed: map[string]string{}, founders: map[string]bool{},
	}
}

func (m *model) Boot(_ context.Context, machine simulator.Machine) error {
	m.Lock()
	defer m.Unlock()
	m.machines[nodeName(machine)] = true
	return nil
}

func (*model) Stop(context.Context, simulator.Machine) error  { return nil }
func (*model) Route(context.Context, simulator.Network) error { return nil }

func (m *model) breach(format string, args ...any) {
	m.breaches = append(m.breaches, fmt.Sprintf(format, args...))
}

func (m *model) Kill(_ context.Context, machine simulator.Machine) error {
	m.Lock()
	defer m.Unlock()
	machine.Name = nodeName(machine)
	if m.nodes[machine.Name] && !m.drained[machine.Name] {
		m.breach("%s was deleted while it belonged to the cluster", machine.Name)
	}
	m.deleted = append(m.deleted, machine.Name)
	for _, names := range []map[string]bool{m.nodes, m.cordoned, m.unschedulable, m.drained, m.machines} {
		delete(names, machine.Name)
	}
	if slot := masterName.FindStringSubmatch(machine.Name); slot != nil && slot[1] < fmt.Sprint(m.slots) {
		if holder := m.passed[slot[1]]; holder == machine.Name || !m.nodes[holder] {
			m.breach("%s was deleted before a successor's gate had passed", machine.Name)
		}
	}
	return nil
}

func (m *model) Run(_ context.Context, machine simulator.Machine, script simulator.Script) (simulator.Result, error) {
	m.Lock()
	defer m.Unlock()
	var steps []func() bool
	switch {
	case script.Extension:
		steps = append(steps, func() bool { m.nodes[nodeName(machine)] = true; return true })
		if isInstance(machine.Name) {
			// An instance whose script has failed is deleted without a drain, so it must fail before it joins.
			return m.take(steps), nil
		}
	case strings.Contains(script.Name, "-member-"):
		steps = m.memberSteps(machine, script)
	case strings.Contains(script.Name, "-settle-"):
		var expected struct{ Masters, Workers, Pools []string }
		if err := json.Unmarshal([]byte(expectedLine.FindString(script.Text)), &expected); err != nil {
			return simulator.Result{}, err
		}
		steps = m.settleSteps(slices.Concat(expected.Masters, expected.Workers), slices.Contains(expected.Pools, "web"))
	}
	if result := m.take(append(steps, func() bool { return true })); result.ExitCode != 0 {
		return result, nil
	}
	if slot := masterName.FindStringSubmatch(machine.Name); strings.Contains(script.Name, "-member-") {
		m.passed[slot[1]] = machine.Name
	}
	return simulator.Result{}, nil
}

// take runs a script's steps, until it crashes or one refuses.
func (m *model) take(steps []func() bool) simulator.Result {
	for _, step := range steps {
		if m.crashIn--; m.crashIn == 0 {
			return simulator.Result{ExitCode: 1, Stderr: "Injected fault in the script"}
		}
		if !step() {
			return simulator.Result{ExitCode: 1, Stderr: fmt.Sprint("the model refuses, with ", slices.Sorted(maps.Keys(m.nodes)))}
		}
	}
	return simulator.Result{}
}

func (m *model) memberSteps(machine simulator.Machine, script simulator.Script) []func() bool {
	lines := strings.Split(strings.TrimSpace(script.Text), "\n")
	founder := strings.Contains(lines[len(lines)-1], "founder")
	if founder {
		m.founders[machine.VMID] = true
	}
	return []func() bool{
		func() bool {
			running := len(m.nodes) > 0
			if !running && founder {
				m.founded++
			}
			if running || founder {
				m.nodes[machine.Name] = true
			}
			return running || founder
		},
		func() bool {
			maps.DeleteFunc(m.nodes, func(name string, _ bool) bool {
				return name != machine.Name && strings.HasPrefix(name, masterName.FindString(machine.Name))
			})
			return true
		},
	}
}

func (m *model) settleSteps(expected []string, scaleSet bool) []func() bool {
	steps := []func() bool{func() bool {
		maps.Copy(m.nodes, m.cordoned)
		clear(m.cordoned)
		clear(m.unschedulable)
		clear(m.drained)
		return !slices.ContainsFunc(expected, func(name string) bool { return !m.nodes[name] })
	}}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.nodes)), slices.Sorted(maps.Keys(m.cordoned))) {
		if stays := slices.Contains(expected, name) || scaleSet && isInstance(name); !stays {
			steps = append(steps, func() bool {
				if delete(m.nodes, name); !masterName.MatchString(name) {
					m.cordoned[name] = true
				}
				return true
			})
		}
	}
	return steps
}
