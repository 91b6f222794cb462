package change

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/names"
	"github.com/azkube/azkube/infra/spec"
)

// Slot is a master's place, and the machine that should hold it.
type Slot struct {
	externalSlot
	// Text is what the stack stores for it. Overwrite says that this replaces what is stored.
	Text      string
	Overwrite bool
}

// externalSlot is stored for a master that azkube cannot join to its cluster.
type externalSlot struct {
	Shape Shape `json:"shape"`
	// Rebuilds counts how often the machine was deleted and made again.
	Rebuilds int `json:"rebuilds"`
}

// replacement settles which master, if any, this update replaces on request.
func (in Input) replacement(next Record, needs distro.Needs) (name string, problems spec.Problems) {
	name = in.Request.Replace
	setting, last := in.Cluster.Masters.Replace, in.Stored.Last
	switch {
	case name != "" || setting == "":
	case last == nil || last.ReplaceSetting == setting:
		problems.Warn("masters.replace", setting, "acts once, on a running cluster, and does nothing now: remove it")
	case slices.Contains(last.MasterNames(), setting):
		name = setting
	default:
		problems.Add("masters.replace", setting, "is none of the cluster's masters: remove it, or name one of %s",
			strings.Join(last.MasterNames(), ", "))
	}
	if name != "" && slotOf(name, needs.Names, len(next.Masters)) < 0 {
		problems.Add("masters.replace", name, "holds none of the %d slots that the configuration keeps", len(next.Masters))
	}
	return name, problems
}

// slotOf is -1 for a machine that holds none of the slots.
func slotOf(machine string, set names.Set, slots int) int {
	for index := range slots {
		if strings.HasPrefix(machine+"-", set.Master(index, "")+"-") {
			return index
		}
	}
	return -1
}

// fillSlots names the next record's masters.
func (in Input) fillSlots(next *Record, set names.Set, replaced string) (slots []Slot, warnings spec.Problems) {
	for index := range next.Masters {
		master := &next.Masters[index]
		replace := slotOf(replaced, set, len(next.Masters)) == index
		if next.Managed {
			slot, revision := in.managedSlot(index, replaced, replace)
			master.Name = set.Master(index, revision)
			slots = append(slots, slot)
			continue
		}
		slot := in.externalSlot(index, replace)
		master.Rebuilds = slot.Rebuilds
		if machineRevision(in.Cluster, "", slot.Shape) != master.Shape {
			warnings.Warn("masters", "", "%s still has its earlier size, image or disks: replace it when the cluster is healthy", master.Name)
		}
		slots = append(slots, slot)
	}
	return slots, warnings
}

// managedSlot derives the machine's revision from its shape, so that another shape is another machine.
// The name of the slot's last replaced master goes in too, which makes a repeated request finish the same work.
func (in Input) managedSlot(index int, replaced string, replace bool) (slot Slot, revision string) {
	if !replace {
		replaced = ""
	}
	slot = Slot{Text: encode(replaced), Overwrite: replace}
	slot.Shape = MasterShape(in.Cluster.Masters, index)
	in.readSlot(index, slot, &replaced)
	return slot, spec.Digest(machineRevision(in.Cluster, "", slot.Shape), replaced)
}

// externalSlot keeps a running master's shape until that very master is named for replacement.
func (in Input) externalSlot(index int, replace bool) Slot {
	last := in.Stored.Last
	running := last != nil && index < len(last.Masters)
	wanted := externalSlot{Shape: MasterShape(in.Cluster.Masters, index)}
	if running {
		wanted.Rebuilds = last.Masters[index].Rebuilds
	}
	if replace {
		wanted.Rebuilds++
	}
	slot := Slot{Text: encode(wanted), Overwrite: replace || !running}
	in.readSlot(index, slot, &slot.externalSlot)
	return slot
}

// rebuilds reports whether an external master is deleted and made again, on this request or on one that failed.
func (in Input) rebuilds(next Record, slot int) bool {
	last := in.Stored.Last
	return last != nil && slot < len(last.Masters) && last.Masters[slot].Rebuilds != next.Masters[slot].Rebuilds
}

// checkOneRebuild keeps etcd from losing two members at once.
func (in Input) checkOneRebuild(next Record, replaced string) (problems spec.Problems) {
	for slot, master := range next.Masters {
		if replaced != "" && master.Name != replaced && in.rebuilds(next, slot) {
			problems.Add("masters.replace", replaced, "the replacement of %s is unfinished: run up without another first", master.Name)
		}
	}
	return problems
}

// readSlot decodes what the stack will hold for a slot.
func (in Input) readSlot(index int, slot Slot, into any) {
	text, stored := in.Stored.Slots[index]
	if !stored || slot.Overwrite {
		text = slot.Text
	}
	_ = json.Unmarshal([]byte(text), into) // Only encode has written it.
}

func encode[T string | externalSlot](value T) string {
	text, _ := json.Marshal(value) // Neither type can fail.
	return string(text)
}
