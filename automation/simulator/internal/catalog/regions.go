// Package catalog is what Azure offers: regions, VM sizes and marketplace images.
package catalog

import (
	"slices"
	"strings"
)

const (
	zonalRegions = `australiaeast austriaeast belgiumcentral brazilsouth canadacentral centralindia centralus
		chilecentral denmarkeast eastasia eastus eastus2 francecentral germanywestcentral indonesiacentral
		israelcentral italynorth japaneast japanwest koreacentral malaysiawest mexicocentral newzealandnorth
		northeurope norwayeast polandcentral qatarcentral southafricanorth southcentralus southeastasia
		spaincentral swedencentral switzerlandnorth uaenorth uksouth westeurope westus2 westus3
		usgovvirginia chinanorth3`
	plainRegions = `australiacentral australiacentral2 australiasoutheast brazilsoutheast canadaeast francesouth
		germanynorth jioindiacentral jioindiawest koreasouth northcentralus norwaywest southafricawest southindia
		swedensouth switzerlandwest uaecentral ukwest westcentralus westindia westus
		usgovarizona usgovtexas usdodcentral usdodeast chinaeast chinaeast2 chinaeast3 chinanorth chinanorth2`
	threeDomainRegions = `canadacentral centralus eastus eastus2 northcentralus northeurope southcentralus westeurope westus`
)

// Region is an Azure location.
type Region struct {
	Name string
	// Cloud is the provider's environment: public, usgovernment or china.
	Cloud         string
	Exists, Zonal bool
	// FaultDomains is the most that an availability set with managed disks may have.
	FaultDomains int
}

// ZonalRegions lists the regions that have availability zones.
func ZonalRegions() []string { return strings.Fields(zonalRegions) }

// FindRegion accepts both "West Europe" and "westeurope".
func FindRegion(location string) Region {
	region := Region{Name: strings.ToLower(strings.ReplaceAll(location, " ", "")), Cloud: "public", FaultDomains: 2}
	if slices.Contains(strings.Fields(threeDomainRegions), region.Name) {
		region.FaultDomains = 3
	}
	region.Zonal = slices.Contains(strings.Fields(zonalRegions), region.Name)
	region.Exists = region.Zonal || slices.Contains(strings.Fields(plainRegions), region.Name)
	switch {
	case strings.HasPrefix(region.Name, "china"):
		region.Cloud = "china"
	case strings.HasPrefix(region.Name, "usgov"), strings.HasPrefix(region.Name, "usdod"):
		region.Cloud = "usgovernment"
	}
	return region
}
