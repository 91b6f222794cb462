package balancer

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The scenarios pass only because masters avoid this refusal, so they cannot show that it exists.
func TestOnlyAnInternalBalancerRefusesItsOwnHealthyMember(t *testing.T) {
	first := &member{backend: netip.MustParseAddrPort("10.0.0.4:6443"), healthy: true}
	joining := &member{backend: netip.MustParseAddrPort("10.0.0.5:6443")}
	b, members := New(nil, t.Logf), []*member{first, joining}
	internal, public := &frontend{internal: true, members: members}, &frontend{members: members}

	assert.Nil(t, b.choose(internal, first.backend.Addr()))
	assert.Same(t, first, b.choose(public, first.backend.Addr()))
	for range members {
		assert.Same(t, first, b.choose(internal, joining.backend.Addr()), "a member that fails its probe gets no flow")
	}
}
