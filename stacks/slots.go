package stacks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
)

// slot is the machine that a master's place should hold. Its JSON form is stored for masters without gates.
type slot struct {
	Shape    change.Shape `json:"shape"`
	Rebuilds int          `json:"rebuilds"`
}

// chooseReplacement settles which master, if any, this update replaces on request.
func (b *build) chooseReplacement() error {
	var problems spec.Problems
	b.rebuilt = b.request.Replace
	setting := b.Cluster.Masters.Replace
	switch {
	case b.rebuilt != "" || setting == "":
	case b.last == nil || b.last.ReplaceSetting == setting:
		b.Warnings.Warn("masters.replace", setting, "acts once, on a running cluster, and does nothing now: remove it")
	case slices.Contains(b.last.MasterNames(), setting):
		b.rebuilt = setting
	default:
		problems.Add("masters.replace", setting, "is none of the cluster's masters: remove it, or name one of %s",
			strings.Join(b.last.MasterNames(), ", "))
	}
	if b.rebuilt != "" && b.rebuiltSlot() < 0 {
		problems.Add("masters.replace", b.rebuilt, "holds none of the %d slots that the configuration keeps", len(b.next.Masters))
	}
	if problems != nil {
		return &spec.InvalidError{Problems: problems}
	}
	return nil
}

func (b *build) rebuiltSlot() int {
	for index := range b.next.Masters {
		if strings.HasPrefix(b.rebuilt+"-", b.needs.Names.Master(index, "")+"-") {
			return index
		}
	}
	return -1
}

func (b *build) nameMasters() error {
	_, managed := b.managed()
	for index := range b.next.Masters {
		wanted := slot{Shape: change.MasterShape(b.Cluster.Masters, index)}
		name := b.nameExternalMaster
		if managed {
			name = b.nameManagedMaster
		}
		held, err := name(index, wanted, index == b.rebuiltSlot())
		if err != nil {
			return err
		}
		b.slots = append(b.slots, held)
	}
	return nil
}

// nameManagedMaster derives the name from the shape, so that another shape is another machine. The name
// of the slot's last replaced master goes in too, which makes a repeated request finish the same work.
func (b *build) nameManagedMaster(index int, wanted slot, replace bool) (slot, error) {
	replaced := ""
	if replace {
		replaced = b.rebuilt
	}
	replaced, err := remember(b.memory, fmt.Sprintf("slot-%d", index), replaced, replace)
	b.next.Masters[index].Name = b.needs.Names.Master(index, spec.Digest(wanted.Shape.Digest(), replaced))
	return wanted, err
}

// nameExternalMaster keeps a running master's shape until that very master is named for replacement.
func (b *build) nameExternalMaster(index int, wanted slot, replace bool) (slot, error) {
	running := b.last != nil && index < len(b.last.Masters)
	if running {
		wanted.Rebuilds = b.last.Masters[index].Rebuilds
	}
	if replace {
		wanted.Rebuilds++
	}
	held, err := remember(b.memory, fmt.Sprintf("slot-%d", index), wanted, replace || !running)
	if err != nil {
		return held, err
	}
	master := &b.next.Masters[index]
	if master.Rebuilds = held.Rebuilds; held.Shape.Digest() != wanted.Shape.Digest() {
		b.Warnings.Warn("masters", "", "%s still has its earlier size, image or disks: replace it when the cluster is healthy", master.Name)
	}
	return held, nil
}
