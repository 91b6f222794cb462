package arm

import (
	"net/http"
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/simulator/internal/store"
)

// Fault mirrors the simulator's.
type Fault struct {
	Op, Type, Name string
	Match          func(store.Write) bool
	Accepted       bool
	Abandoned      bool
	Code           string
	Times          int
}

// Inject adds a fault and returns the function that removes it.
func (c *Cloud) Inject(fault Fault) func() {
	if fault.Code == "" {
		fault.Code = "InternalServerError"
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.faults = append(c.faults, &fault)
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.faults = slices.DeleteFunc(c.faults, func(f *Fault) bool { return f == &fault })
	}
}

func (c *Cloud) strike(write store.Write) *Error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, f := range c.faults {
		if f.Op != "" && f.Op != write.Op || f.Type != "" && f.Type != write.Type ||
			f.Name != "" && f.Name != write.Name || f.Match != nil && !f.Match(write) {
			continue
		}
		if f.Times--; f.Times == 0 {
			c.faults = slices.Delete(c.faults, i, i+1)
		}
		err := failure(f.Code, "Injected fault: cannot %s '%s'.", write.Op, write.Name)
		if err.Abandoned = f.Abandoned; !f.Accepted && !f.Abandoned {
			err.Status, err.Accepted = http.StatusInternalServerError, false
		}
		return err
	}
	return nil
}

// strikeStored uses up the first stored failure that matches a write. A script is accepted and then
// fails, as on a sick machine. Any other write is refused, with a status that no client retries.
func strikeStored(tx *store.Tx, write store.Write) (*Error, error) {
	const code = "SimulatedFailure"
	pending, err := tx.Failures()
	at := slices.IndexFunc(pending, func(stored store.Failure) bool {
		return strings.Contains(strings.ToLower(write.Name), strings.ToLower(stored.Name))
	})
	if at < 0 {
		return nil, err
	}
	fault := failure(code, "Injected fault: cannot %s '%s', as `azkube simulator fail %s` asked.",
		write.Op, write.Name, pending[at].Name)
	if write.Type != RunCommand && write.Type != Extension {
		fault.Status, fault.Accepted = http.StatusBadRequest, false
	}
	if pending[at].Times--; pending[at].Times <= 0 {
		pending = slices.Delete(pending, at, at+1)
	}
	return fault, tx.SetFailures(pending)
}
