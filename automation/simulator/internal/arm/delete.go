package arm

import (
	"context"
	"slices"
	"time"

	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// How long a VM that never started keeps its NIC after it is deleted.
const nicReservation = 180 * time.Second

// Delete removes a resource and everything in it. Like ARM, it succeeds if there is none.
func (c *Cloud) Delete(ctx context.Context, id string, outsider bool) error {
	o := &operation{cloud: c, outsider: outsider}
	defer o.release()
	var record *store.Record
	err := c.Do(func(tx *store.Tx) error {
		if record = tx.Get(id); record == nil {
			return nil
		}
		if err := o.checkDelete(tx, record, false); err != nil {
			return err
		}
		return o.begin(tx, "delete", record)
	})
	if err != nil || record == nil {
		return err
	}
	if err := o.wait(ctx); err != nil {
		return o.end(err)
	}
	if o.fault != nil {
		return o.end(o.fault)
	}
	err = c.Do(func(tx *store.Tx) error {
		if record = tx.Get(id); record == nil {
			return nil
		}
		// Something may have come to use it while the delete took its time.
		if err := o.checkDelete(tx, record, true); err != nil {
			return err
		}
		o.remove(tx, record)
		if record.Token == Instance {
			amend(tx, record.Parent, func(set *store.Record) {
				capacity := set.Body.Int("sku.capacity") - 1
				set.Body.Set("sku.capacity", capacity)
				set.Inputs.Set("sku.capacity", capacity)
			})
		}
		return nil
	})
	if err == nil {
		err = o.callGuests(ctx)
	}
	return o.end(err)
}

func (o *operation) checkDelete(tx *store.Tx, record *store.Record, underWay bool) error {
	c := &change{operation: o, tx: tx, Record: *record, old: record, parent: tx.Get(record.Parent)}
	if underWay {
		c.operation = &operation{cloud: o.cloud, outsider: true} // It does not collide with itself.
	}
	return c.apply(deleting)
}

// subtree returns a record and all that lives in it, the innermost last.
func subtree(tx *store.Tx, record *store.Record) []*store.Record {
	all := []*store.Record{record}
	for i := 0; i < len(all); i++ {
		all = append(all, tx.Children(all[i].ID)...)
	}
	return all
}

func (o *operation) remove(tx *store.Tx, root *store.Record) {
	all := subtree(tx, root)
	for _, record := range all {
		if guests := o.cloud.Guests; guests != nil && (record.Token == VM || record.Token == Instance) {
			machine := describe(tx, record)
			o.tasks = append(o.tasks, func(ctx context.Context) error { return guests.Kill(ctx, machine) })
		}
	}
	for _, record := range all {
		tx.Delete(record.ID)
	}
	for _, record := range all {
		switch record.Token {
		case VM:
			o.releaseParts(tx, record)
		case Balancer:
			leavePools(tx, record, nil)
		}
	}
}

// releaseParts deletes what a VM was told to take with it. The rest stays behind.
func (o *operation) releaseParts(tx *store.Tx, vm *store.Record) {
	for _, disk := range disksOf(vm.Body) {
		if id := disk.Str("managedDisk.id"); disk.Is("deleteOption", "Delete") && tx.Get(id) != nil {
			tx.Delete(id)
		}
	}
	for _, reference := range vm.Body.List("networkProfile.networkInterfaces") {
		nic := tx.Get(reference.Str("id"))
		switch {
		case nic == nil:
		case reference.Is("deleteOption", "Delete"):
			tx.Delete(nic.ID)
			for _, id := range nic.Uses {
				if address := tx.Get(id); address != nil && address.Body.Is("deleteOption", "Delete") {
					tx.Delete(id)
				}
			}
		case vm.Status.Unallocated:
			amend(tx, nic.ID, func(r *store.Record) { r.Status.Until = o.cloud.Now().Add(nicReservation).Unix() })
		}
	}
}

// leavePools takes NICs out of the pools that a load balancer no longer has.
func leavePools(tx *store.Tx, balancer *store.Record, remaining []string) {
	for _, pool := range ids(balancer.Body.List("backendAddressPools")) {
		if containsFold(remaining, pool) {
			continue
		}
		for _, member := range tx.Users(pool) {
			amend(tx, member.ID, func(nic *store.Record) {
				nic.Uses = slices.DeleteFunc(slices.Clone(nic.Uses), func(id string) bool { return within(id, pool) })
				for _, address := range nic.Body.List("ipConfigurations") {
					address.Set(poolsKey, slices.DeleteFunc(address.List(poolsKey), func(p object) bool { return p.Is("id", pool) }))
				}
			})
		}
	}
}
