package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/azkube/azkube/infra/distro/openshift"
	"github.com/azkube/azkube/infra/spec"
)

var urlWithPassword = regexp.MustCompile(`://[^/\s]*:\S*@`)

// fromInstallConfig carries what the infrastructure must agree on. The installer reads the rest
// from a copy of the file.
func fromInstallConfig(c *conversion) error {
	get, azure := c.source.get, c.source.get("platform.azure")
	if err := c.begin("openshift", azure.get("region"), ""); err != nil {
		return err
	}
	c.carry("name", get("metadata.name"))
	c.carryTags(azure.get("userTags"))
	c.carry("dns.baseDomain", get("baseDomain"))
	if publish, _ := c.value(get("publish")); publish == "Internal" {
		c.set("api.visibility", "private", get("publish"))
		c.leave(azure.get("baseDomainResourceGroupName"), "a private cluster has no public records")
	} else {
		c.carry("dns.resourceGroup", azure.get("baseDomainResourceGroupName"))
	}
	if group, present := c.value(azure.get("resourceGroupName")); present {
		c.set("resourceGroup.name", group, azure.get("resourceGroupName"))
		c.setTrue("resourceGroup.existing", nil)
	}
	c.carryInstallNetwork(azure)

	defaults := azure.get("defaultMachinePlatform")
	c.carryNumber("masters.count", get("controlPlane.replicas"))
	c.carryMachinePool("masters", get("controlPlane"), defaults, "Standard_D8ps_v5")
	// The installer knows one compute pool on Azure.
	var compute *setting
	if pools := get("compute").items(); len(pools) > 0 {
		compute = pools[0]
	}
	if replicas, present := c.number(compute.get("replicas")); replicas > 0 {
		c.setNumber("pools.general.count", replicas, compute.get("replicas"))
	} else if present {
		c.changed(compute.get("replicas").path, "0 became 3: azkube makes the workers that the guide leaves to you")
	}
	c.carryMachinePool("pools.general", compute, defaults, "Standard_D4ps_v5")

	if outbound, _ := c.value(azure.get("outboundType")); outbound == "UserDefinedRouting" && azure.get("virtualNetwork") == nil {
		c.leave(azure.get("outboundType"), "a network that azkube makes goes out through a NAT gateway")
	}
	c.value(azure.get("cloudName"))
	for _, child := range c.source.children {
		child.read = child.read || !slices.Contains([]string{"platform", "controlPlane", "compute"}, child.key)
	}
	c.set("openshift.assetsDir", "openshift/"+c.stack, nil)
	return c.copyInstallConfig()
}

func (c *conversion) carryInstallNetwork(azure *setting) {
	networking := c.source.get("networking")
	c.carryFirst("network.podCidr", networking.get("clusterNetwork"), "cidr")
	c.carryFirst("network.serviceCidr", networking.get("serviceNetwork"), "")
	c.carryFirst("network.vnetCidr", networking.get("machineNetwork"), "cidr")
	vnet, existing := c.value(azure.get("virtualNetwork"))
	if !existing {
		return
	}
	const unknown = "00000000-0000-0000-0000-000000000000"
	c.set(spec.SubscriptionKey, unknown, nil)
	group, _ := c.value(azure.get("networkResourceGroupName"))
	for _, subnet := range [][2]string{{"mastersSubnetId", "controlPlaneSubnet"}, {"nodesSubnetId", "computeSubnet"}} {
		name, _ := c.value(azure.get(subnet[1]))
		c.set("network.existing."+subnet[0], fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/virtualNetworks/%s/subnets/%s",
			unknown, group, vnet, name), azure.get(subnet[1]))
	}
	c.changed(azure.get("virtualNetwork").path, "the file names no subscription: put yours in place of the zeros, in subscriptionId and network.existing")
}

func (c *conversion) carryMachinePool(at string, pool, defaults *setting, armSize string) {
	get := func(path string) *setting {
		own, inherited := pool.get("platform.azure."+path), defaults.get(path)
		if own != nil && inherited != nil {
			inherited.read = true
		}
		return cmp.Or(own, inherited)
	}
	c.value(pool.get("name"))
	c.value(pool.get("hyperthreading"))
	if architecture, _ := c.value(pool.get("architecture")); architecture == "arm64" {
		c.set(at+".vmSize", armSize, pool.get("architecture"))
	}
	c.carrySize(at+".vmSize", get("type"))
	c.carryZones(at+".zones", get("zones"))
	if sizeGB, _ := c.number(get("osDisk.diskSizeGB")); sizeGB > 0 {
		c.setNumber(at+".osDisk.sizeGb", sizeGB, get("osDisk.diskSizeGB"))
	}
	c.carry(at+".osDisk.type", get("osDisk.diskType"))
	if image := get("osImage"); c.carryImage(at+".image", image, "publisher", "offer", "sku", "version") {
		if plan, _ := c.value(image.get("plan")); plan != "NoPurchasePlan" {
			c.setTrue(at+".imagePlan", image)
		}
	}
	securityType, _ := c.value(get("settings.securityType"))
	if security := map[string]string{"TrustedLaunch": spec.TrustedLaunch, "ConfidentialVM": spec.Confidential}[securityType]; security != "" {
		c.set(at+".security", security, get("settings.securityType"))
		uefi := cmp.Or(get("settings.trustedLaunch.uefiSettings"), get("settings.confidentialVM.uefiSettings"))
		c.value(uefi.get("virtualizedTrustedPlatformModule"))
		if secureBoot, _ := c.value(uefi.get("secureBoot")); secureBoot == "Enabled" {
			c.setTrue(at+".secureBoot", uefi.get("secureBoot"))
		}
	}
}

func (c *conversion) copyInstallConfig() error {
	var document yaml.Node
	if yaml.Unmarshal([]byte(c.text), &document) != nil || len(document.Content) == 0 {
		return fmt.Errorf("%s must be YAML", openshift.InstallConfigFile)
	}
	c.InstallConfigPath = "openshift/" + c.stack + "/" + openshift.InstallConfigFile
	c.clean(&document, "")
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&document)
	c.InstallConfig = out.String()
	return err
}

// clean blanks secrets and drops comments, where an old one may linger. It unquotes the numbers that
// the installer would refuse as text.
func (c *conversion) clean(node *yaml.Node, name string) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if secretName.MatchString(name) && (node.Value != "" || len(node.Content) > 0) || urlWithPassword.MatchString(node.Value) {
		*node = yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Anchor: node.Anchor}
		c.Notes = append(c.Notes, Note{Setting: name, Reason: "secrets are not copied: put it into " + c.InstallConfigPath})
	}
	if _, err := strconv.Atoi(node.Value); err == nil && slices.Contains([]string{"replicas", "diskSizeGB", "hostPrefix"}, name) {
		node.Tag, node.Style = "!!int", 0
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			c.clean(child, node.Content[i-1].Value)
		} else {
			c.clean(child, "")
		}
	}
}
