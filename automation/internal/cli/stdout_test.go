package cli

import (
	"bytes"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azkube/azkube/automation/internal/engine"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFailedWriteToStandardOutputFailsTheCommand(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"--version"}, {"version"}, {"version", "--json"}, {"completion", "bash"}} {
		var stderr bytes.Buffer
		assert.Equal(t, 1, Main(t.Context(), Process{Args: args, Stdout: fullDisk{}, Stderr: &stderr, Version: "test"}), args)
		assert.Contains(t, stderr.String(), "error: writing to standard output: "+syscall.ENOSPC.Error(), args)
	}

	output := &watchedWriter{Writer: fullDisk{}}
	fmt.Fprint(output, "a preview")
	assert.ErrorIs(t, output.report(nil), syscall.ENOSPC)
	assert.NotErrorIs(t, output.report(errChanges), errChanges, "exit code 2 would call the preview whole")
	assert.ErrorIs(t, output.report(engine.Unsafef("no")), engine.ErrUnsafe)
}
