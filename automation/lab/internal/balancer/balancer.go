// Package balancer carries traffic by the rules, probes and pools of the simulated load balancers. A plain
// rule is a TCP proxy. One with a floating IP is a route, so that its packets arrive unchanged.
package balancer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/azkube/azkube/automation/simulator"
)

const dialTimeout = 10 * time.Second

// Balancer stands for all load balancers. The frontend addresses of plain rules must be local.
type Balancer struct {
	logf   func(format string, args ...any)
	router *router

	mutex     sync.Mutex
	frontends map[port]*frontend
}

type port struct {
	address  netip.AddrPort
	protocol string
}

// A frontend is one rule. The Balancer's mutex guards it and its members.
type frontend struct {
	rule simulator.BalancingRule
	// listener is nil for a floating IP.
	listener net.Listener
	internal bool
	members  []*member
	turn     int
}

// A member's probe, and the flows of a plain rule, last until it leaves the pool. As on a Standard load
// balancer, a failed probe stops only new flows.
type member struct {
	backend netip.AddrPort
	probe   simulator.Probe
	healthy bool
	inPool  context.Context
	leave   context.CancelFunc
}

// New returns a balancer without rules. logf is told of refusals and of changes in health.
func New(kernel Kernel, logf func(format string, args ...any)) *Balancer {
	return &Balancer{logf: logf, router: &router{kernel: kernel}, frontends: map[port]*frontend{}}
}

// Close ends all flows, and takes its routes out of the kernel.
func (b *Balancer) Close() error {
	err := b.Configure(nil)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return errors.Join(err, b.router.close())
}

// Configure replaces the configuration. What stays the same keeps its flows and its health.
func (b *Balancer) Configure(balancers []simulator.LoadBalancer) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	wanted := map[port]bool{}
	for _, lb := range balancers {
		for _, rule := range lb.Rules {
			wanted[portOf(rule)] = true
			if err := b.apply(rule, lb.Internal); err != nil {
				return fmt.Errorf("rule %s of load balancer %s: %w", rule.Name, lb.Name, err)
			}
		}
	}
	for key := range b.frontends {
		if !wanted[key] {
			b.remove(key)
		}
	}
	return b.router.program(b.frontends)
}

func portOf(rule simulator.BalancingRule) port {
	return port{rule.Frontend, strings.ToLower(rule.Protocol)}
}

func (b *Balancer) remove(key port) {
	f := b.frontends[key]
	if f.listener != nil {
		f.listener.Close()
	}
	b.setMembers(f, simulator.BalancingRule{})
	delete(b.frontends, key)
}

func (b *Balancer) apply(rule simulator.BalancingRule, internal bool) error {
	key := portOf(rule)
	if key.protocol != "tcp" && (key.protocol != "udp" || !rule.FloatingIP) {
		return fmt.Errorf("the lab forwards Tcp, and Udp to a floating IP, but not %s", rule.Protocol)
	}
	if f := b.frontends[key]; f != nil && f.rule.FloatingIP != rule.FloatingIP {
		b.remove(key)
	}
	f := b.frontends[key]
	if f == nil {
		f = &frontend{internal: internal}
		if !rule.FloatingIP {
			var err error
			if f.listener, err = net.Listen("tcp", rule.Frontend.String()); err != nil {
				return err
			}
			go b.accept(f)
		}
		b.frontends[key] = f
	}
	f.rule = rule
	b.setMembers(f, rule)
	return nil
}

func (b *Balancer) setMembers(f *frontend, rule simulator.BalancingRule) {
	former := f.members
	f.members = nil
	for _, address := range rule.Members {
		backend := netip.AddrPortFrom(address, uint16(rule.BackendPort))
		if i := slices.IndexFunc(former, func(m *member) bool { return m.backend == backend && m.probe == rule.Probe }); i >= 0 {
			f.members = append(f.members, former[i])
			former = slices.Delete(former, i, i+1)
			continue
		}
		m := &member{backend: backend, probe: rule.Probe, healthy: rule.Probe == simulator.Probe{}}
		m.inPool, m.leave = context.WithCancel(context.Background())
		f.members = append(f.members, m)
		if !m.healthy {
			go b.watch(m)
		}
	}
	for _, m := range former {
		m.leave()
	}
}

func (b *Balancer) accept(f *frontend) {
	for {
		client, err := f.listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if m := b.choose(f, client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()); m != nil {
				m.forward(client.(*net.TCPConn))
			}
		}()
	}
}

// choose takes the healthy members in turn. An internal load balancer in Azure loses the flows that
// it maps back to their caller; here every flow that could be so mapped is, so that the fault shows.
func (b *Balancer) choose(f *frontend, caller netip.Addr) *member {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	healthy := slices.DeleteFunc(slices.Clone(f.members), func(m *member) bool { return !m.healthy })
	if f.internal && slices.ContainsFunc(healthy, func(m *member) bool { return m.backend.Addr() == caller }) {
		b.logf("the internal load balancer refuses the call of %s to itself", caller)
		return nil
	}
	if len(healthy) == 0 {
		return nil
	}
	f.turn++
	return healthy[f.turn%len(healthy)]
}

func (m *member) forward(client *net.TCPConn) {
	dialer := net.Dialer{Timeout: dialTimeout}
	backend, err := dialer.DialTCP(m.inPool, "tcp", netip.AddrPort{}, m.backend)
	if err != nil {
		return
	}
	end := func() {
		client.Close()
		backend.Close()
	}
	defer end()
	defer context.AfterFunc(m.inPool, end)()
	relay := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
			end()
		}
	}
	var upstream sync.WaitGroup
	upstream.Go(func() { relay(backend, client) })
	relay(client, backend)
	upstream.Wait()
}
