package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/azkube/azkube/internal/run"
)

// Install follows a cluster from its first update to a finished install. It keeps no state of its
// own, so it goes on from wherever an earlier run stopped.
type Install struct {
	// Update updates the stack without its bootstrap node and, if the address is valid, with the
	// *.apps records.
	Update func(ctx context.Context, ingress netip.Addr) (run.Outputs, error)
	// Say receives one line of progress.
	Say func(string)
	// Patience bounds each wait, and Interval is the time between two looks. Default: 1h and 10s.
	Patience, Interval time.Duration
}

// Finish takes the outputs of the update that has just succeeded, and returns the final ones.
func (i Install) Finish(ctx context.Context, outputs run.Outputs) (run.Outputs, error) {
	cluster, err := connect(outputs.Kubeconfig, i.Say)
	if err != nil {
		return outputs, err
	}
	if outputs.Record.BootstrapComplete && outputs.Record.IngressIP != "" {
		// An ordinary update must not depend on a route to a private API.
		if _, err := cluster.client.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx); err != nil {
			i.Say(fmt.Sprintf("The API does not answer (%v). Approve any new node's requests with `oc adm certificate approve`", err))
			return outputs, ctx.Err()
		}
	}
	update := func(purpose string, ingress netip.Addr) error {
		i.Say(purpose)
		next, err := i.Update(ctx, ingress)
		if err == nil {
			outputs = next
		}
		return err
	}

	if !outputs.Record.BootstrapComplete {
		if err := i.wait(ctx, "the bootstrap", cluster.bootstrapDone); err != nil {
			return outputs, err
		}
		if err := update("Removing the bootstrap node and adding the workers", netip.Addr{}); err != nil {
			return outputs, err
		}
	}
	machines := machinesOf(outputs)
	if err := i.wait(ctx, "the nodes", func(ctx context.Context) error { return cluster.nodesJoined(ctx, machines) }); err != nil {
		return outputs, err
	}
	if outputs.Record.IngressIP == "" {
		var address netip.Addr
		if err := i.wait(ctx, "the router", func(ctx context.Context) (err error) { address, err = cluster.routerAddress(ctx); return err }); err != nil {
			return outputs, err
		}
		if err := update("Pointing *.apps at "+address.String(), address); err != nil {
			return outputs, err
		}
	}
	err = i.wait(ctx, "the install", func(ctx context.Context) error {
		// A kubelet asks again when its addresses change. Trouble here shows in the other check too.
		_ = cluster.nodesJoined(ctx, machines)
		return cluster.installed(ctx)
	})
	if err == nil {
		i.Say("OpenShift is installed. Console: " + outputs.ConsoleURL + "  API: " + outputs.KubeconfigEndpoint)
	}
	return outputs, err
}

// Skipped says what a simulation leaves out, since it has no cluster to ask.
func Skipped(outputs run.Outputs) string {
	const prefix = "Simulated, so openshift-install is not run and nothing is dialled. Skipped: "
	switch {
	case !outputs.Record.BootstrapComplete:
		return prefix + "the wait for the bootstrap and every phase after it. Set openshift.bootstrapComplete to simulate the next"
	case outputs.Record.IngressIP == "":
		return prefix + "certificate approval, the router's address and the wait for completion. Set openshift.ingressIp to simulate the *.apps records"
	}
	return prefix + "certificate approval and the wait for completion"
}

func machinesOf(outputs run.Outputs) map[string]run.Node {
	machines := map[string]run.Node{}
	for _, master := range outputs.Masters {
		machines[master.Name] = master
	}
	for _, pool := range outputs.Pools {
		for _, node := range pool.Nodes {
			machines[node.Name] = node
		}
	}
	return machines
}

// wait repeats a check through every error: the API server restarts many times during an install.
func (i Install) wait(ctx context.Context, what string, check func(context.Context) error) error {
	patience, said := cmp.Or(i.Patience, time.Hour), ""
	deadline := time.Now().Add(patience)
	for {
		err := check(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("stopped waiting for %s; `azkube up` goes on from here: %w", what, ctx.Err())
		case time.Now().After(deadline):
			return errors.Join(fmt.Errorf("gave up on %s after %s; `azkube up` goes on from here", what, patience), err)
		case err.Error() != said:
			said = err.Error()
			i.Say("Waiting for " + what + ": " + said)
		}
		select {
		case <-ctx.Done():
		case <-time.After(cmp.Or(i.Interval, 10*time.Second)):
		}
	}
}
