package balancer

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// watch probes a member for as long as it is in the pool. Azure changes its verdict after Threshold
// results in a row, but at once on an HTTP answer: up with 200, down with any other.
func (b *Balancer) watch(m *member) {
	ticker := time.NewTicker(m.probe.Interval)
	defer ticker.Stop()
	for streak := 0; ; {
		healthy, answered := m.check()
		b.mutex.Lock()
		if streak++; healthy == m.healthy {
			streak = 0
		} else if m.inPool.Err() == nil && (answered || streak >= m.probe.Threshold) {
			m.healthy, streak = healthy, 0
			b.logf("the probe of %s says healthy=%t", m.backend, healthy)
			if err := b.router.program(b.frontends); err != nil {
				b.logf("%v", err)
			}
		}
		b.mutex.Unlock()
		select {
		case <-m.inPool.Done():
			return
		case <-ticker.C:
		}
	}
}

func (m *member) check() (healthy, answered bool) {
	ctx, cancel := context.WithTimeout(m.inPool, m.probe.Interval)
	defer cancel()
	target := netip.AddrPortFrom(m.backend.Addr(), uint16(m.probe.Port)).String()
	if strings.EqualFold(m.probe.Protocol, "Tcp") {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", target)
		return err == nil && connection.Close() == nil, false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.ToLower(m.probe.Protocol)+"://"+target+m.probe.Path, nil)
	if err != nil {
		return false, false
	}
	// Azure's probe neither verifies the server's certificate nor has one of its own.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false, false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK, true
}
