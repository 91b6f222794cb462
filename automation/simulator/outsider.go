package simulator

import (
	"context"
	"strings"

	"github.com/azkube/azkube/automation/simulator/internal/arm"
	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// Create makes a resource as somebody else would, under the same rules, and returns its id. The
// inputs are the provider's, names included; the location defaults to the group's.
func (a *Azure) Create(ctx context.Context, token string, inputs Properties) (string, error) {
	return a.cloud.Put(ctx, arm.Request{Token: token, Inputs: inputs, MustBeNew: true, Outsider: true})
}

// Edit changes a live resource as a controller or a colleague would: it sends the last inputs
// again, after edit has changed them.
func (a *Azure) Edit(ctx context.Context, id string, edit func(inputs Properties)) error {
	return a.cloud.Edit(ctx, id, true, edit)
}

// Delete removes a resource, a lock or a scale-set instance as somebody else would.
func (a *Azure) Delete(ctx context.Context, id string) error { return a.cloud.Delete(ctx, id, true) }

// Find lists the resources and scale-set instances with this id, name or host name, in any letter case.
// Without one, similar lists those whose name contains it.
func (a *Azure) Find(name string) (exact, similar []Resource, err error) {
	err = a.cloud.Do(func(tx *store.Tx) error {
		for _, record := range tx.Masked() {
			found := Resource{record.ID, record.Token, record.Name, record.Inputs}
			host := record.Body.Str("osProfile.computerName")
			switch {
			case strings.EqualFold(record.ID, name), strings.EqualFold(record.Name, name),
				host != "" && strings.EqualFold(host, name):
				exact = append(exact, found)
			case strings.Contains(strings.ToLower(record.Name), strings.ToLower(name)):
				similar = append(similar, found)
			}
		}
		return nil
	})
	if exact != nil {
		similar = nil
	}
	return exact, similar, err
}

// Stop powers a VM off.
func (a *Azure) Stop(ctx context.Context, vmID string) error { return a.cloud.Power(ctx, vmID, false) }

// Start powers a VM on.
func (a *Azure) Start(ctx context.Context, vmID string) error { return a.cloud.Power(ctx, vmID, true) }

// Lock puts a CanNotDelete lock on a scope. Delete the returned id to lift it.
func (a *Azure) Lock(ctx context.Context, scope string) (string, error) {
	return a.Create(ctx, arm.Lock, Properties{"scope": scope, "lockName": "keep", "level": "CanNotDelete"})
}

// Existing is something that a stack uses and does not make.
type Existing struct {
	// ID names a resource group, subnet, identity, DNS zone, managed image, gallery image or
	// version, storage account or container, in any subscription.
	ID       string
	Location string
	// CIDR is a subnet's range.
	CIDR string
}

// Borrowed is the earlier name of Existing.
type Borrowed = Existing

// Borrow is the earlier name of Ensure.
func (a *Azure) Borrow(things ...Existing) error { return a.Ensure(things...) }

// Ensure makes sure that things exist, with the groups, networks and galleries around them. What
// exists already is left alone.
func (a *Azure) Ensure(things ...Existing) error {
	for _, thing := range things {
		if err := a.cloud.Ensure(thing.ID, thing.Location, thing.CIDR); err != nil {
			return err
		}
	}
	return nil
}

// EmulateStorage puts a blob emulator such as Azurite behind the storage account with this name,
// for this process: the account gives out its endpoint and key, and signs with that key.
func (a *Azure) EmulateStorage(account, blobEndpoint, key string) {
	a.cloud.Emulate(account, arm.Emulator{BlobEndpoint: blobEndpoint, Key: key})
}
