// Package run is the contract between the Pulumi program and the wrapper that embeds it.
package run

import (
	"net/netip"
	"time"

	"github.com/azkube/azkube/infra/change"
	"github.com/azkube/azkube/infra/spec"
)

// SimulatedVariable is "true" in the environment that points the plain CLI at the simulator.
const SimulatedVariable = "AZKUBE_SIMULATED"

// Request is what the wrapper knows beyond the stack file. Plain pulumi runs with the zero value.
type Request struct {
	// Dir is the folder of Pulumi.yaml. Default: the one that the engine names.
	Dir       string
	Simulated bool
	// Now is the program's clock. Default: the real one.
	Now time.Time
	// Replace names a master, which the wrapper has found in the state, to replace in this update.
	Replace string
	// Unfinished says that the last update failed. A master may then be replaced amid an upgrade.
	Unfinished bool
	// Drained promises that the wrapper drains and deletes a shrinking scale set's instances first.
	Drained bool
	// RenewAdmin issues a new admin certificate.
	RenewAdmin bool
	// BootstrapComplete and IngressIP stand in for the openshift keys, and are remembered.
	BootstrapComplete bool
	IngressIP         netip.Addr
	// Report receives what the program would otherwise log. It is called once, unless the program
	// fails first with a *spec.InvalidError, a *spec.UnsafeError or another error.
	Report func(Report)
	// Drift receives what differs from the configuration and is left alone by an update.
	Drift func(spec.Problem)
}

// Report is what an update means for the cluster.
type Report struct {
	// Cluster is the configuration with the stack's own defaults.
	Cluster  *spec.Cluster
	Plan     change.Plan
	Warnings spec.Problems
}

// SecretResource is the logical name of the Stash whose output is a kept secret, as a string.
func SecretResource(name string) string { return "vault-" + name }
