package simulator

import (
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/simulator/internal/arm"
	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// Fault makes the writes of the provider and the SDK fail. Empty fields match anything.
type Fault struct {
	// Op is create, update or delete, Type a token, and Name a name in Azure.
	Op, Type, Name string
	// Match, if set, must also agree. It must not call the simulator.
	Match func(Write) bool
	// Accepted lets Azure take the request and fail afterwards: the resource exists in a failed
	// state, and a script has not done its work. Otherwise nothing changes.
	Accepted bool
	// Abandoned lets Azure finish the write while the caller gives up, as it does at a timeout or when
	// plain pulumi is interrupted. The provider then reports a failure, and no outputs.
	Abandoned bool
	// Code is ARM's, InternalServerError by default. With AllocationFailed a VM does not start.
	Code string
	// Times limits how often the fault strikes. Zero means until it is removed.
	Times int
}

// Inject adds a fault to this process, and returns the function that removes it.
func (a *Azure) Inject(fault Fault) (remove func()) { return a.cloud.Inject(arm.Fault(fault)) }

// Failure is a fault that is kept in the folder, so that every process meets it: the next Times writes
// fail of the resources whose name contains Name.
type Failure = store.Failure

// Failures lists those that are pending, oldest first.
func (a *Azure) Failures() (pending []Failure, err error) {
	err = a.cloud.Do(func(tx *store.Tx) error {
		pending, err = tx.Failures()
		return err
	})
	return pending, err
}

// SetFailure replaces the pending failure of that name. With Times zero it only clears it.
func (a *Azure) SetFailure(failure Failure) error {
	return a.cloud.Do(func(tx *store.Tx) error {
		pending, err := tx.Failures()
		if err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(old Failure) bool { return strings.EqualFold(old.Name, failure.Name) })
		if failure.Times > 0 {
			pending = append(pending, failure)
		}
		return tx.SetFailures(pending)
	})
}

// ClearFailures drops all that are pending.
func (a *Azure) ClearFailures() error {
	return a.cloud.Do(func(tx *store.Tx) error { return tx.SetFailures([]Failure{}) })
}
