package scenarios

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/testkit/enginetest"
	"github.com/azkube/azkube/automation/internal/testkit/simtest"
	"github.com/azkube/azkube/automation/simulator"
)

// waitingGuests wait for each other as a new cluster's machines do. A worker needs the configure gate's token, and
// that gate may need a worker, for a webhook in its manifests.
type waitingGuests struct {
	simtest.Guests
	hasTokens, hasWorker   context.Context
	applyTokens, addWorker context.CancelFunc
	// giveUp stands for the scripts' own deadlines. It starts with the first wait.
	giveUp func() context.Context
}

func newWaitingGuests(t *testing.T) *waitingGuests {
	g := &waitingGuests{}
	g.hasTokens, g.applyTokens = context.WithCancel(t.Context())
	g.hasWorker, g.addWorker = context.WithCancel(t.Context())
	g.giveUp = sync.OnceValue(func() context.Context {
		deadline, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		t.Cleanup(cancel)
		return deadline
	})
	return g
}

func (g *waitingGuests) Run(_ context.Context, _ simulator.Machine, script simulator.Script) (simulator.Result, error) {
	switch {
	case script.Extension:
		defer g.addWorker()
		return g.await(g.hasTokens, "no join token came"), nil
	case strings.Contains(script.Name, "-member-"), strings.Contains(script.Name, "-manifests-"):
		// Azure's gates take long enough for all the pools to reach the engine before the configure gate.
		time.Sleep(5 * time.Second)
	case strings.Contains(script.Name, "-configure-"):
		g.applyTokens()
		return g.await(g.hasWorker, "no worker came"), nil
	}
	return simulator.Result{}, nil
}

func (g *waitingGuests) await(event context.Context, complaint string) simulator.Result {
	select {
	case <-event.Done():
		return simulator.Result{}
	case <-g.giveUp().Done():
		return simulator.Result{ExitCode: 1, Stderr: complaint}
	}
}

func TestWaitingWorkersLeaveTheEngineRoomForTheirTokens(t *testing.T) {
	t.Parallel()
	for name, pools := range map[string]string{
		"single VMs": "{web: {kind: vms, count: 5}}",
		"scale sets": "{a: {count: 0}, b: {count: 0}, c: {}, d: {}, e: {}, f: {}, g: {}}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := "masters: {count: 1}\naddons: {manifests: [team.yaml]}\npools: " + pools
			p := enginetest.New(t, settings, simulator.Options{Guests: newWaitingGuests(t)})
			manifest := "apiVersion: v1\nkind: Namespace\nmetadata: {name: team}\n"
			require.NoError(t, os.WriteFile(filepath.Join(p.Dir, "team.yaml"), []byte(manifest), 0o600))

			// That is plain pulumi's default on one processor.
			mustPulumi(t, p, "up", "--yes", "--skip-preview", "--parallel=4")
			assert.Empty(t, p.Result("preview").Steps)
		})
	}
}
