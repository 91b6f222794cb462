package azure

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"
)

// BackendPool is a load balancer's pool of addresses.
type BackendPool struct {
	Addresses []string
	// Updating says that the addresses may not be in effect yet.
	Updating bool
	// ProbeTime is how long the load balancer's slowest probe takes to change its verdict.
	ProbeTime time.Duration
}

type balancerProperties struct {
	ProvisioningState   string
	BackendAddressPools []struct {
		Name       string
		Properties struct {
			ProvisioningState            string
			LoadBalancerBackendAddresses []struct{ Properties struct{ IPAddress string } }
		}
	}
	Probes []struct {
		Properties struct{ IntervalInSeconds, ProbeThreshold, NumberOfProbes int }
	}
}

// BackendPool reads a load balancer's pool of that name, and returns nil if there is none. The cloud
// controller deletes a load balancer with its last Service.
func (c *Client) BackendPool(ctx context.Context, balancerID, name string) (*BackendPool, error) {
	url := c.address(balancerID, networkVersion)
	reply, err := call[struct{ Properties balancerProperties }](ctx, c, http.MethodGet, url, nil)
	if err != nil {
		return nil, unlessNotFound(explain(err, "looking up %s", balancerID))
	}
	balancer := reply.Properties
	for _, listed := range balancer.BackendAddressPools {
		if !strings.EqualFold(listed.Name, name) {
			continue
		}
		pool := &BackendPool{Updating: balancer.ProvisioningState == "Updating" || listed.Properties.ProvisioningState == "Updating"}
		for _, member := range listed.Properties.LoadBalancerBackendAddresses {
			pool.Addresses = append(pool.Addresses, member.Properties.IPAddress)
		}
		for _, probe := range balancer.Probes {
			seconds := probe.Properties.IntervalInSeconds * cmp.Or(probe.Properties.ProbeThreshold, probe.Properties.NumberOfProbes, 1)
			pool.ProbeTime = max(pool.ProbeTime, time.Duration(seconds)*time.Second)
		}
		return pool, nil
	}
	return nil, nil
}
