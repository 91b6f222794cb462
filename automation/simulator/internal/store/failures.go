package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Failure makes the next writes to a resource fail, in whichever process makes them.
type Failure struct {
	// Name is part of the resource's name, in any letter case.
	Name string `json:"name"`
	// Times is how many writes have yet to fail.
	Times int `json:"times"`
}

// The failures lie beside the journal, under its lock: a refused write uses one up, and yet is rolled back.
func (tx *Tx) failuresPath() string {
	return filepath.Join(filepath.Dir(tx.store.journal.Name()), "failures.json")
}

// Failures lists those that are pending.
func (tx *Tx) Failures() ([]Failure, error) {
	failures := []Failure{}
	text, err := os.ReadFile(tx.failuresPath())
	if errors.Is(err, fs.ErrNotExist) {
		return failures, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &failures)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; delete it to clear the pending failures", tx.failuresPath(), err)
	}
	return failures, nil
}

// SetFailures replaces them at once, whether or not the transaction succeeds.
func (tx *Tx) SetFailures(failures []Failure) error {
	text, err := json.Marshal(failures)
	if err != nil {
		return err
	}
	fresh := tx.failuresPath() + ".new"
	if err := os.WriteFile(fresh, text, 0o600); err != nil {
		return err
	}
	return os.Rename(fresh, tx.failuresPath())
}
