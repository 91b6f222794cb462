package arm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/simulator/internal/store"
)

const dataDisksKey = "storageProfile.dataDisks"

func buildDisk(c *change) {
	c.identify("uniqueId")
	c.after = func() error {
		if c.oldBody().Int("diskSizeGB") == c.Body.Int("diskSizeGB") {
			return nil
		}
		for _, machine := range c.tx.Users(c.ID) {
			c.announceDisks(machine, nil)
		}
		return nil
	}
}

// inheritInstance completes the update of an instance, which names nothing but its data disks.
func (c *change) inheritInstance() {
	disks := c.Body.Get(dataDisksKey)
	c.Name, c.Claims, c.Body = c.old.Name, c.old.Claims, c.old.Body.Clone()
	c.Body.Set(dataDisksKey, disks)
}

func buildInstance(c *change) {
	for _, disk := range c.Body.List(dataDisksKey) {
		if disk.Is("createOption", "Attach") {
			c.nameDisk(disk)
		}
	}
	c.after = func() error {
		c.announceDisks(&c.Record, c.old)
		return nil
	}
}

// modelDisks gives an instance the data disks of its scale set's model. They go with it, and are no
// resources of their own.
func modelDisks(set *store.Record, instance object) []object {
	disks := []object{}
	for _, model := range profileOf(set.Body).List(dataDisksKey) {
		disk := model.Clone()
		name := fmt.Sprintf("%.20s_%s_disk%d_%s", set.Name, instance.Str("instanceId"), disk.Int("lun")+2,
			strings.ReplaceAll(instance.Str("vmId"), "-", ""))
		disk.Set("name", name)
		disk.Set("managedDisk.id", set.Parent+"/providers/Microsoft.Compute/disks/"+name)
		disks = append(disks, disk)
	}
	return disks
}

// dataDisksOf returns the data disks of a VM or an instance. In older journals an instance lists none.
func dataDisksOf(tx *store.Tx, machine *store.Record) []object {
	if machine.Token == Instance && !machine.Body.Has(dataDisksKey) {
		return modelDisks(tx.Get(machine.Parent), machine.Body)
	}
	return machine.Body.List(dataDisksKey)
}

func describeDisks(tx *store.Tx, machine *store.Record) (disks []DataDisk) {
	for _, reference := range dataDisksOf(tx, machine) {
		disk := bodyOf(tx.Get(reference.Str("managedDisk.id")))
		disks = append(disks, DataDisk{
			UniqueID: cmp.Or(disk.Str("uniqueId"), reference.Str("name")),
			LUN:      reference.Int("lun"),
			SizeGB:   cmp.Or(disk.Int("diskSizeGB"), reference.Int("diskSizeGB")),
		})
	}
	return disks
}

// announceDisks tells the guests of a machine's disks, unless they are still those of its former self.
func (c *change) announceDisks(record, former *store.Record) {
	guests, listens := c.cloud.Guests.(diskGuests)
	if !listens || record.Status.Unallocated {
		return
	}
	machine := describe(c.tx, record)
	if former == nil || !slices.Equal(machine.DataDisks, describeDisks(c.tx, former)) {
		c.tasks = append(c.tasks, func(ctx context.Context) error { return guests.SetDisks(ctx, machine) })
	}
}
