package arm

import (
	"context"
	"net/netip"
	"time"
)

// Guests puts real hosts behind the simulated machines. Calls come from many goroutines, with no
// lock of the simulator held.
type Guests interface {
	// Boot starts a new or stopped machine. Like Azure, it need not wait for cloud-init.
	Boot(ctx context.Context, machine Machine) error
	// Stop powers a machine off and keeps its disks.
	Stop(ctx context.Context, machine Machine) error
	// Kill ends a machine, running or not, for good.
	Kill(ctx context.Context, machine Machine) error
	// Run runs a script as root. The context ends at the script's timeout. An error means that the
	// script could not run to its end; a script that failed is a Result.
	Run(ctx context.Context, machine Machine, script Script) (Result, error)
	// Route announces the whole network whenever it has changed, before the machines that the same
	// write boots. Calls never overlap.
	Route(ctx context.Context, network Network) error
}

// diskGuests can also change disks at run time. It stands apart because Guests is released API.
type diskGuests interface {
	// SetDisks gives a machine, running or not, its data disks after they have changed.
	SetDisks(ctx context.Context, machine Machine) error
}

// Machine is a VM or a scale-set instance.
type Machine struct {
	// ID is the ARM id, which can recur; VMID is the GUID, which cannot.
	ID, VMID string
	// Name is the host name.
	Name                 string
	Location, Zone, Size string
	PrivateIP            netip.Addr
	Subnet               netip.Prefix
	// CustomData is decoded from base64.
	CustomData []byte
	DataDisks  []DataDisk
	Tags       map[string]string
}

// DataDisk is a disk attached to a machine.
type DataDisk struct {
	// UniqueID stays with the disk's content from one machine to the next, and never recurs.
	UniqueID    string
	LUN, SizeGB int
}

// Script is a Run Command or a CustomScript extension.
type Script struct {
	// Name is that of the Run Command or extension.
	Name string
	// Extension is true for CustomScript, whose Text goes to /bin/sh whatever its first line says.
	Extension bool
	// Text is plain: decoded and decompressed.
	Text string
	// Parameters and Protected become environment variables.
	Parameters, Protected map[string]string
	// FileURIs are what CustomScript would download first.
	FileURIs []string
	Timeout  time.Duration
}

// Result is how a script ended. Azure keeps the last 4 KB of each stream.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
}

// Network is everything that forwards packets or answers names.
type Network struct {
	LoadBalancers []LoadBalancer
	// Records holds the zones' A and CNAME records, and public addresses' DNS labels.
	Records []Record
}

// LoadBalancer is one load balancer with its members resolved.
type LoadBalancer struct {
	Name     string
	Internal bool
	Rules    []BalancingRule
}

// BalancingRule forwards one frontend port.
type BalancingRule struct {
	Name, Protocol string
	Frontend       netip.AddrPort
	// FQDN is the frontend's DNS label, if it has one.
	FQDN        string
	BackendPort int
	Members     []netip.Addr
	// Probe is zero for a rule without one.
	Probe Probe
	// FloatingIP delivers packets with the frontend as their destination, as Services need.
	FloatingIP bool
	// Filters holds, for each member of a rule with FloatingIP, the security groups in its way.
	// A connection must pass them all.
	Filters map[netip.Addr][]Filter
}

// Filter is what a security group says of one frontend. The first verdict that holds the caller's
// address decides, and without one the connection is dropped.
type Filter []Verdict

// Verdict admits or refuses a range of callers.
type Verdict struct {
	Source netip.Prefix
	Allow  bool
}

// Probe is a load balancer's health check.
type Probe struct {
	// Protocol is Tcp, Http or Https.
	Protocol, Path  string
	Port, Threshold int
	Interval        time.Duration
}

// Record is a DNS name with its addresses or its alias.
type Record struct {
	FQDN      string
	Private   bool
	Addresses []netip.Addr
	CNAME     string
}
