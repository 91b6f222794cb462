package components

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/network/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/azkube/azkube/infra/names"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/native"
)

// VM is one machine of a component.
type VM struct {
	// Name is also the host name.
	Name string
	// Zone is 0 for none.
	Zone int
	// ID is Azure's resource id, which a later VM of the same name shares. GUID is this machine's alone.
	ID, GUID pulumi.StringOutput
	// PublicIP is empty without one.
	PrivateIP, PublicIP pulumi.StringOutput
	// Size and ImageVersion are what the machine really runs.
	Size, ImageVersion pulumi.StringOutput

	resource *compute.VirtualMachine
}

// vmPlan is one VM to make.
type vmPlan struct {
	name string
	Machine
	Setup
	// index picks the zone.
	index           int
	availabilitySet pulumi.StringInput
	// uncachedWrites is for an OS disk that holds etcd.
	uncachedWrites bool
	// addressName defaults to NAME-ip.
	addressName string
	// beforeScript is what this VM's Extension waits for, beside its own After.
	beforeScript []pulumi.Resource
}

// availabilitySets makes each set the first time that it is named.
type availabilitySets map[string]pulumi.StringInput

func (sets availabilitySets) get(s scope, name string, machine Machine) (pulumi.StringInput, error) {
	if name == "" || len(machine.Zones) > 0 {
		return nil, nil
	}
	if sets[name] == nil {
		set, err := compute.NewAvailabilitySet(s.ctx, name, &compute.AvailabilitySetArgs{
			ResourceGroupName: s.ResourceGroup, AvailabilitySetName: pulumi.String(name), Location: s.location(), Tags: s.tags(),
			// Managed disks need Aligned. Many regions have only two fault domains.
			Sku:                      compute.SkuArgs{Name: pulumi.String("Aligned")},
			PlatformFaultDomainCount: pulumi.Int(2), PlatformUpdateDomainCount: pulumi.Int(20),
			// Azure lists the members here, which a refresh would turn into a change.
		}, s.options(pulumi.IgnoreChanges([]string{"virtualMachines"}))...)
		if err != nil {
			return nil, err
		}
		sets[name] = set.ID()
	}
	return sets[name], nil
}

func (s scope) newVM(plan vmPlan, opts ...pulumi.ResourceOption) (*VM, error) {
	if err := checkMachine(plan.name, plan.Machine, plan.Setup); err != nil {
		return nil, err
	}
	vm := &VM{Name: plan.name, PublicIP: pulumi.String("").ToStringOutput()}
	nic, err := s.newInterface(plan, vm)
	if err != nil {
		return nil, err
	}
	args := s.vmArgs(plan, nic)
	if len(plan.Zones) > 0 {
		vm.Zone = plan.Zones[plan.index%len(plan.Zones)]
		args.Zones = zoneNames([]int{vm.Zone})
	}
	// Azure refuses a change of the login, boot data or image, restarts a VM to resize it, and would
	// detach the volumes that Kubernetes attached.
	ignored := pulumi.IgnoreChanges([]string{"osProfile", "storageProfile", "hardwareProfile"})
	vm.resource, err = compute.NewVirtualMachine(s.ctx, plan.name, args,
		s.tagged().options(append(opts, ignored, pulumi.DependsOn(plan.After))...)...)
	if err != nil {
		return nil, err
	}
	vm.ID = vm.resource.ID().ToStringOutput()
	vm.GUID = native.Steady(s.ctx, vm.resource, vm.resource.VmId, func(id spec.ID) (string, error) {
		live, err := s.lookupVM(id.Group(), plan.name)
		return live.VmId, err
	})
	vm.Size = vm.resource.HardwareProfile.VmSize().Elem()
	vm.ImageVersion = vm.resource.StorageProfile.ImageReference().ExactVersion().Elem()
	installed, err := s.installExtensions(vm, plan.VMExtensions, nil, opts...)
	if err == nil && plan.Extension != nil {
		script := *plan.Extension
		script.After = slices.Concat(script.After, plan.beforeScript, installed)
		err = s.newExtension(vm, script)
	}
	return vm, err
}

func (s scope) lookupVM(group, name string) (compute.LookupVirtualMachineResult, error) {
	live, err := compute.LookupVirtualMachine(s.ctx, &compute.LookupVirtualMachineArgs{ResourceGroupName: group, VmName: name}, pulumi.Parent(s.parent))
	return native.Deref(live), err
}

// failedToStart reports whether sending a VM again can mend it. A failed script puts a running VM in state
// Failed too, and a write to that VM would end with the script's error before the script could run again.
// The provider never returns a VM's instance view, so its OS disk has to tell whether it runs.
func (s scope) failedToStart(group string, live compute.LookupVirtualMachineResult) (bool, error) {
	hasFailed := func(extension compute.VirtualMachineExtensionResponse) bool {
		return extension.ProvisioningState == "Failed"
	}
	if live.ProvisioningState != "Failed" || slices.ContainsFunc(live.Resources, hasFailed) {
		return false, nil
	}
	disk, err := compute.LookupDisk(s.ctx,
		&compute.LookupDiskArgs{ResourceGroupName: group, DiskName: names.OSDisk(live.Name)}, pulumi.Parent(s.parent))
	if native.IsNotFound(err) {
		return true, nil
	}
	return native.Deref(disk).DiskState != "Attached", err
}

func (s scope) newInterface(plan vmPlan, vm *VM) (*network.NetworkInterface, error) {
	address := network.NetworkInterfaceIPConfigurationArgs{
		Name: pulumi.String("primary"), Primary: pulumi.Bool(true), Subnet: network.SubnetTypeArgs{Id: plan.SubnetID},
		PrivateIPAllocationMethod: pulumi.String("Dynamic"),
	}
	if plan.PublicAddress {
		public, err := s.newAddress(cmp.Or(plan.addressName, plan.name+"-ip"), "", nil)
		if err != nil {
			return nil, err
		}
		address.PublicIPAddress, vm.PublicIP = network.PublicIPAddressTypeArgs{Id: public.id}, public.ip
	}
	// An update would take a worker out of the pools that the cloud controller put it in.
	ignored := []string{"ipConfigurations[0].loadBalancerBackendAddressPools"}
	if len(plan.BackendPoolIDs) > 0 {
		var pools network.BackendAddressPoolArray
		for _, id := range plan.BackendPoolIDs {
			pools = append(pools, network.BackendAddressPoolArgs{Id: id})
		}
		address.LoadBalancerBackendAddressPools, ignored = pools, nil
	}
	args := &network.NetworkInterfaceArgs{
		ResourceGroupName: s.ResourceGroup, NetworkInterfaceName: pulumi.String(plan.name + "-nic"), Location: s.location(), Tags: s.tags(),
		EnableIPForwarding: pulumi.Bool(plan.IPForwarding), IpConfigurations: network.NetworkInterfaceIPConfigurationArray{address},
	}
	if plan.SecurityGroupID != nil {
		args.NetworkSecurityGroup = network.NetworkSecurityGroupTypeArgs{Id: plan.SecurityGroupID}
	}
	if args.EnableAcceleratedNetworking = onlyIfTrue(plan.AcceleratedNetworking); !plan.AcceleratedNetworking {
		// Azure turns it on by itself for the sizes that require it.
		ignored = append(ignored, "enableAcceleratedNetworking")
	}
	nic, err := network.NewNetworkInterface(s.ctx, plan.name+"-nic", args, s.options(pulumi.IgnoreChanges(ignored))...)
	if err != nil {
		return nil, err
	}
	vm.PrivateIP = nic.IpConfigurations.Index(pulumi.Int(0)).PrivateIPAddress().Elem()
	return nic, nil
}

func (s scope) vmArgs(plan vmPlan, nic *network.NetworkInterface) *compute.VirtualMachineArgs {
	tags := s.ResourceGroup.ToStringOutput().ApplyT(func(group string) (map[string]string, error) {
		live, err := s.lookupVM(group, plan.name)
		if err != nil && !native.IsNotFound(err) {
			return nil, err
		}
		failed, err := s.failedToStart(group, live)
		return s.machineTags(plan.Setup, live.Tags, failed), err
	}).(pulumi.StringMapOutput)
	args := &compute.VirtualMachineArgs{
		ResourceGroupName: s.ResourceGroup, VmName: pulumi.String(plan.name), Location: s.location(), Tags: tags,
		HardwareProfile: compute.HardwareProfileArgs{VmSize: pulumi.String(plan.Size)},
		StorageProfile:  plan.storage(), Plan: plan.Image.plan(), SecurityProfile: plan.securityProfile(), DiagnosticsProfile: bootDiagnostics(),
		OsProfile: compute.OSProfileArgs{
			ComputerName: pulumi.String(plan.name), AdminUsername: pulumi.String(plan.User),
			LinuxConfiguration: plan.linux(), CustomData: plan.customData(),
		},
		NetworkProfile: compute.NetworkProfileArgs{NetworkInterfaces: compute.NetworkInterfaceReferenceArray{
			compute.NetworkInterfaceReferenceArgs{Id: nic.ID(), Primary: pulumi.Bool(true)},
		}},
	}
	args.Priority, args.EvictionPolicy, args.BillingProfile = plan.spot()
	if plan.availabilitySet != nil {
		args.AvailabilitySet = compute.SubResourceArgs{Id: plan.availabilitySet}
	}
	if plan.IdentityID != nil {
		args.Identity = compute.VirtualMachineIdentityArgs{
			Type: compute.ResourceIdentityTypeUserAssigned, UserAssignedIdentities: pulumi.StringArray{plan.IdentityID},
		}
	}
	return args
}

// A disk that outlived its VM would block the next VM of that name.
const deleteWithVM = pulumi.String("Delete")

func (plan vmPlan) storage() compute.StorageProfileArgs {
	ephemeral, caching := plan.osDiskPlace()
	if plan.uncachedWrites {
		caching = compute.CachingTypesReadOnly
	}
	var disks compute.DataDiskArray
	for lun, disk := range plan.DataDisks {
		disks = append(disks, compute.DataDiskArgs{
			Name: pulumi.String(fmt.Sprintf("%s_lun%d", plan.name, lun)), Lun: pulumi.Int(lun), CreateOption: pulumi.String("Empty"),
			DeleteOption: deleteWithVM, Caching: compute.CachingTypesNone, DiskSizeGB: disk.size(),
			ManagedDisk: compute.ManagedDiskParametersArgs{StorageAccountType: disk.storageType(), DiskEncryptionSet: plan.encryptionSet()},
		})
	}
	return compute.StorageProfileArgs{ImageReference: plan.Image.reference(), DataDisks: disks, OsDisk: compute.OSDiskArgs{
		Name: pulumi.String(names.OSDisk(plan.name)), CreateOption: pulumi.String("FromImage"),
		DeleteOption: deleteWithVM, Caching: caching, DiskSizeGB: plan.OSDisk.size(), DiffDiskSettings: ephemeral,
		ManagedDisk: compute.ManagedDiskParametersArgs{
			StorageAccountType: plan.OSDisk.storageType(), SecurityProfile: plan.diskSecurity(), DiskEncryptionSet: plan.encryptionSet(),
		},
	}}
}
