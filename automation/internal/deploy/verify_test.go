package deploy

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/run"
)

func TestVerifyIsNoMoreOpenThanTheAPI(t *testing.T) {
	target := func(api spec.API, egress string) string {
		made := verifyTarget(&spec.Cluster{File: spec.File{API: api}}, run.Outputs{EgressAddress: egress})
		return fmt.Sprint(made.Private, made.AllowedCIDRs)
	}
	office := spec.API{AllowedCIDRs: []netip.Prefix{netip.MustParsePrefix("203.0.113.0/24")}}
	assert.Equal(t, "false [203.0.113.0/24 192.0.2.1/32]", target(office, "192.0.2.1"))
	assert.Equal(t, "false [203.0.113.0/24]", target(office, ""))
	assert.Equal(t, "false []", target(spec.API{}, "192.0.2.1"))
	assert.Equal(t, "true []", target(spec.API{Visibility: "private"}, "192.0.2.1"))
}
