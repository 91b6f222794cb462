package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/spec"
)

// Plan says what an update does to the cluster.
type Plan struct {
	// New is set until the first update has succeeded.
	New     bool  `json:"new"`
	Upgrade *Move `json:"upgrade,omitempty"`
	// MasterRolls happen one at a time, in this order.
	MasterRolls    []Move   `json:"masterRolls,omitempty"`
	MastersAdded   []string `json:"mastersAdded,omitempty"`
	MastersRemoved []string `json:"mastersRemoved,omitempty"`
	// FewestVoters is the least number of running etcd members on the way.
	FewestVoters int          `json:"fewestVoters"`
	Pools        []PoolChange `json:"pools,omitempty"`
	// Drains lists nodes by name, and scale sets' instances by number.
	Drains      []string `json:"drains,omitempty"`
	Endpoint    *Move    `json:"endpoint,omitempty"`
	DataDeleted []string `json:"dataDeleted,omitempty"`
}

// Move is a change from one version, machine or address to another.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// The values of PoolChange.Action.
const (
	Add    = "add"
	Remove = "remove"
	Grow   = "grow"
	Shrink = "shrink"
	Roll   = "roll"
)

// PoolChange is one thing that happens to a pool, which goes from From nodes to To.
type PoolChange struct {
	Pool   string `json:"pool"`
	Kind   string `json:"kind"`
	Action string `json:"action"`
	From   int    `json:"from"`
	To     int    `json:"to"`
}

// Describe compares the last record, which is nil for a new cluster, with the next. Rebuilt names
// the master without gates, if any, that is deleted and made again under its own name.
func Describe(last *Record, next Record, rebuilt string) Plan {
	plan := Plan{New: last == nil}
	if plan.New {
		last = &Record{KubernetesVersion: next.KubernetesVersion, Endpoint: next.Endpoint}
	}
	if next.Managed && last.KubernetesVersion != next.KubernetesVersion {
		plan.Upgrade = &Move{last.KubernetesVersion.String(), next.KubernetesVersion.String()}
	}
	if last.Endpoint != next.Endpoint {
		plan.Endpoint = &Move{last.Endpoint, next.Endpoint}
	}
	plan.describeMasters(*last, next, rebuilt)
	pools := map[string]Pool{}
	maps.Copy(pools, last.Pools)
	maps.Copy(pools, next.Pools)
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		plan.describePool(name, last.Pools[name], next.Pools[name], next.Managed)
	}
	return plan
}

func (p *Plan) describeMasters(last, next Record, rebuilt string) {
	for slot := range max(len(last.Masters), len(next.Masters)) {
		if slot >= len(last.Masters) {
			p.MastersAdded = append(p.MastersAdded, next.Masters[slot].Name)
			continue
		}
		old := last.Masters[slot].Name
		switch {
		case slot >= len(next.Masters):
			p.MastersRemoved = append(p.MastersRemoved, old)
		case old != next.Masters[slot].Name || old == rebuilt && !next.Managed:
			p.MasterRolls = append(p.MasterRolls, Move{old, next.Masters[slot].Name})
		default:
			continue
		}
		p.DataDeleted = append(p.DataDeleted, "the disks of "+old)
		if next.Managed {
			p.Drains = append(p.Drains, old)
		}
	}
	p.FewestVoters = min(last.voters(), next.voters())
	// An upgrade restarts each member in turn, and a rebuilt master is gone before it returns.
	if p.Upgrade != nil || !next.Managed && len(p.MasterRolls) > 0 {
		p.FewestVoters--
	}
}

func (r Record) voters() int {
	if r.MasterScaleSet != nil {
		return r.MasterScaleSet.Count
	}
	return len(r.Masters)
}

// describePool takes the zero Pool for one that does not exist.
func (p *Plan) describePool(name string, last, next Pool, managed bool) {
	kind := next.Kind
	add := func(action string) {
		p.Pools = append(p.Pools, PoolChange{name, kind, action, last.Count, next.Count})
	}
	var leaving []string
	switch {
	case last.Kind == "":
		add(Add)
		return
	case next.Kind == "":
		kind = last.Kind
		add(Remove)
		leaving = []string{"every instance of " + last.Name}
	case Shrinks(last, next):
		add(Shrink)
		leaving = []string{fmt.Sprintf("%d of the instances of %s", last.Count-next.Count, last.Name)}
	case next.Count > last.Count && !next.Autoscales:
		add(Grow)
	}
	if managed && next.Kind != "" && last.Revision != next.Revision {
		add(Roll)
		leaving = []string{"every instance of " + last.Name}
	}
	if kind == spec.VMs {
		leaving = slices.DeleteFunc(slices.Clone(last.VMs), func(vm string) bool { return slices.Contains(next.VMs, vm) })
	}
	if len(leaving) == 0 {
		return
	}
	if managed {
		p.Drains = append(p.Drains, leaving...)
	}
	disks := "the OS disks"
	if last.DataDisks > 0 {
		disks = "the OS and data disks"
	}
	p.DataDeleted = append(p.DataDeleted, disks+" of "+strings.Join(leaving, ", "))
}

// Lines is the plan for people. It is empty when the cluster keeps its machines, version and endpoint.
func (p Plan) Lines() []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	list := func(label string, items []string, separator string) {
		if len(items) > 0 {
			say("%s: %s", label, strings.Join(items, separator))
		}
	}
	if p.New {
		say("A new cluster is created")
	}
	if p.Upgrade != nil {
		say("Kubernetes goes from %s to %s: snapshot, masters in place one at a time, add-ons, pools", p.Upgrade.From, p.Upgrade.To)
	}
	for i, roll := range p.MasterRolls {
		say("Master roll %d of %d: %s is replaced by %s", i+1, len(p.MasterRolls), roll.From, roll.To)
	}
	list("Masters added", p.MastersAdded, ", ")
	list("Masters removed", p.MastersRemoved, ", ")
	if p.Upgrade != nil || len(p.MasterRolls)+len(p.MastersRemoved) > 0 {
		say("Fewest running etcd voters on the way: %d", p.FewestVoters)
	}
	for _, pool := range p.Pools {
		say("Pool %s: %s (%d to %d nodes)", pool.Pool, pool.Action, pool.From, pool.To)
	}
	list("Drained", p.Drains, ", ")
	list("Data deleted", p.DataDeleted, "; ")
	if p.Endpoint != nil {
		say("The endpoint changes from %s to %s", p.Endpoint.From, p.Endpoint.To)
	} else if len(lines) > 0 && !p.New {
		say("The endpoint stays the same")
	}
	return lines
}
