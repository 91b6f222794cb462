package cli

import (
	"errors"
	"fmt"
	"io"
)

// watchedWriter keeps the first failed write to standard output. A pipeline must not take half a
// preview for the whole.
type watchedWriter struct {
	io.Writer
	failed error
}

func (w *watchedWriter) Write(text []byte) (int, error) {
	if w.failed != nil {
		return 0, w.failed
	}
	written, err := w.Writer.Write(text)
	if err != nil {
		w.failed = fmt.Errorf("writing to standard output: %w", err)
	}
	return written, w.failed
}

// report adds the failed write, if there was one, to a command's outcome.
func (w *watchedWriter) report(outcome error) error {
	switch {
	case w.failed == nil:
		return outcome
	case errors.Is(outcome, errChanges):
		return w.failed
	case errors.Is(outcome, w.failed):
		return outcome
	}
	return errors.Join(outcome, w.failed)
}
