package simulator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/simulator"
	"github.com/azkube/azkube/automation/simulator/internal/arm"
	"github.com/azkube/azkube/automation/simulator/internal/store"
)

func TestAStoredFailureStrikesInAnotherProcessAsOftenAsAsked(t *testing.T) {
	const machine = group + "/providers/Microsoft.Compute/virtualMachines/vm"
	dir := journal(t, strings.Clone)
	state, err := store.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, state.Close()) })
	serving, user := arm.New(state, arm.Options{}), open(t, dir)
	write := func(id string) error {
		return serving.Edit(t.Context(), id, false, func(inputs simulator.Properties) { inputs.Set("tags.tried", "yes") })
	}

	require.NoError(t, user.SetFailure(simulator.Failure{Name: "VM", Times: 2}))
	require.NoError(t, user.SetFailure(simulator.Failure{Name: "mman", Times: 1}))
	require.NoError(t, write(group), "its name does not match")
	require.NoError(t, user.Edit(t.Context(), machine, func(simulator.Properties) {}), "a colleague meets no failure")

	require.ErrorContains(t, write(machine), "SimulatedFailure")
	require.ErrorContains(t, serving.Delete(t.Context(), machine, false), "SimulatedFailure")
	refused, err := user.Get(machine)
	require.NoError(t, err)
	assert.False(t, refused.Has("tags.tried"), "a refused write changes nothing")
	require.NoError(t, write(machine))

	require.ErrorContains(t, write(machine+"/runCommands/command"), "SimulatedFailure")
	script, err := user.Get(machine + "/runCommands/command")
	require.NoError(t, err)
	assert.Equal(t, "Failed", script.Str("provisioningState"), "a script is accepted, and then fails")

	pending, err := user.Failures()
	require.NoError(t, err)
	assert.Empty(t, pending)
}
