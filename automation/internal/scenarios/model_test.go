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
	// cordoned are the drained workers, which come back if a later list of expected nodes has them.
	cordoned map[string]bool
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

func newModel() *model {
	return &model{nodes: map[string]bool{}, cordoned: map[string]bool{}, passed: map[string]string{}, founders: map[string]bool{}}
}

func (*model) Boot(context.Context, simulator.Machine) error  { return nil }
func (*model) Stop(context.Context, simulator.Machine) error  { return nil }
func (*model) Route(context.Context, simulator.Network) error { return nil }

func (m *model) breach(format string, args ...any) {
	m.breaches = append(m.breaches, fmt.Sprintf(format, args...))
}

func (m *model) Kill(_ context.Context, machine simulator.Machine) error {
	m.Lock()
	defer m.Unlock()
	delete(m.cordoned, machine.Name)
	if m.nodes[machine.Name] {
		m.breach("%s was deleted while it belonged to the cluster", machine.Name)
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
		steps = append(steps, func() bool { m.nodes[machine.Name] = true; return true })
	case strings.Contains(script.Name, "-member-"):
		steps = m.memberSteps(machine, script)
	case strings.Contains(script.Name, "-settle-"):
		var expected struct{ Masters, Workers []string }
		if err := json.Unmarshal([]byte(expectedLine.FindString(script.Text)), &expected); err != nil {
			return simulator.Result{}, err
		}
		steps = m.settleSteps(slices.Concat(expected.Masters, expected.Workers))
	}
	for _, step := range append(steps, func() bool { return true }) {
		if m.crashIn--; m.crashIn == 0 {
			return simulator.Result{ExitCode: 1, Stderr: "Injected fault in the script"}, nil
		}
		if !step() {
			return simulator.Result{ExitCode: 1, Stderr: fmt.Sprint("the model refuses, with ", slices.Sorted(maps.Keys(m.nodes)))}, nil
		}
	}
	if slot := masterName.FindStringSubmatch(machine.Name); strings.Contains(script.Name, "-member-") {
		m.passed[slot[1]] = machine.Name
	}
	return simulator.Result{}, nil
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

func (m *model) settleSteps(expected []string) []func() bool {
	steps := []func() bool{func() bool {
		maps.Copy(m.nodes, m.cordoned)
		clear(m.cordoned)
		return !slices.ContainsFunc(expected, func(name string) bool { return !m.nodes[name] })
	}}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.nodes)), slices.Sorted(maps.Keys(m.cordoned))) {
		if !slices.Contains(expected, name) {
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
