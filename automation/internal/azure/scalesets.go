package azure

import (
	"context"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
)

// Instance is a machine of a scale set.
type Instance struct {
	// ID is its number, and Node its host name in lower case.
	ID, Node, Zone       string
	LatestModel, Running bool
	// NeverJoined instances failed to start or to run their extensions, so they never became nodes.
	NeverJoined bool
	// UpdateTags are its extensions' forceUpdateTag.
	UpdateTags []string
}

// Instances lists a scale set's machines, except those that are being deleted.
func (c *Client) Instances(ctx context.Context, scaleSetID string) ([]Instance, error) {
	return c.instances(ctx, scaleSetID, nil)
}

// InstancesOfOlderModels costs one short reply for a settled scale set of any size.
func (c *Client) InstancesOfOlderModels(ctx context.Context, scaleSetID string) ([]Instance, error) {
	return c.instances(ctx, scaleSetID, new("properties/latestModelApplied eq false"))
}

// ScaleSetFailed reports whether the last change of a scale set failed, on any of its instances.
func (c *Client) ScaleSetFailed(ctx context.Context, scaleSetID string) (bool, error) {
	set, err := call[struct {
		Properties struct{ ProvisioningState string }
	}](ctx, c, http.MethodGet, c.address(scaleSetID, computeVersion), nil)
	return set.Properties.ProvisioningState == "Failed", explain(err, "looking up %s", scaleSetID)
}

func (c *Client) instances(ctx context.Context, scaleSetID string, filter *string) ([]Instance, error) {
	factory, at, err := c.compute(scaleSetID)
	if err != nil {
		return nil, err
	}
	pager := factory.NewVirtualMachineScaleSetVMsClient().NewListPager(at.ResourceGroupName, at.Name,
		&armcompute.VirtualMachineScaleSetVMsClientListOptions{Expand: new("instanceView"), Filter: filter})
	machines, err := collect(ctx, pager, func(page armcompute.VirtualMachineScaleSetVMsClientListResponse) []*armcompute.VirtualMachineScaleSetVM {
		return page.Value
	})
	var instances []Instance
	for _, machine := range machines {
		properties := value(machine.Properties)
		if value(properties.ProvisioningState) == "Deleting" {
			continue
		}
		instance := Instance{
			ID: value(machine.InstanceID), Node: strings.ToLower(value(value(properties.OSProfile).ComputerName)),
			LatestModel: value(properties.LatestModelApplied), Running: running(value(properties.InstanceView).Statuses),
		}
		// A working node also counts as failed after a disk would not attach.
		failed := value(properties.ProvisioningState) == "Failed"
		instance.NeverJoined = failed && !instance.Running
		for _, zone := range machine.Zones {
			instance.Zone = *zone
		}
		for _, extension := range machine.Resources {
			instance.UpdateTags = append(instance.UpdateTags, value(value(extension.Properties).ForceUpdateTag))
			instance.NeverJoined = instance.NeverJoined ||
				failed && extension.Properties != nil && value(extension.Properties.Type) == "CustomScript" && value(extension.Properties.ProvisioningState) == "Failed"
		}
		instances = append(instances, instance)
	}
	return instances, explain(err, "listing the instances of %s", at.Name)
}

// Scale sets the capacity and waits for the new instances' extensions. It leaves the model alone.
func (c *Client) Scale(ctx context.Context, scaleSetID string, capacity int) error {
	factory, at, err := c.compute(scaleSetID)
	if err != nil {
		return err
	}
	client := factory.NewVirtualMachineScaleSetsClient()
	set, err := client.Get(ctx, at.ResourceGroupName, at.Name, nil)
	if err != nil {
		return explain(err, "looking up scale set %s", at.Name)
	}
	sku := value(set.SKU)
	sku.Capacity = new(int64(capacity))
	poller, err := client.BeginUpdate(ctx, at.ResourceGroupName, at.Name, armcompute.VirtualMachineScaleSetUpdate{SKU: &sku}, nil)
	return explain(await(ctx, poller, err), "growing %s to %d instances", at.Name, capacity)
}

// DeleteInstances deletes the machines with these numbers, which lowers the capacity by as many.
func (c *Client) DeleteInstances(ctx context.Context, scaleSetID string, numbers []string) error {
	factory, at, err := c.compute(scaleSetID)
	if err != nil {
		return err
	}
	var ids armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	for _, number := range numbers {
		ids.InstanceIDs = append(ids.InstanceIDs, &number)
	}
	poller, err := factory.NewVirtualMachineScaleSetsClient().BeginDeleteInstances(ctx, at.ResourceGroupName, at.Name, ids, nil)
	return explain(await(ctx, poller, err), "deleting instances of %s", at.Name)
}
