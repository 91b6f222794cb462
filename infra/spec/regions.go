package spec

import (
	"slices"
	"strings"
)

// The provider's keys that azkube reads.
const (
	LocationKey     = "azure-native:location"
	CloudKey        = "azure-native:environment"
	SubscriptionKey = "azure-native:subscriptionId"
)

const (
	regionsWithZones = `australiaeast austriaeast belgiumcentral brazilsouth canadacentral centralindia centralus chilecentral
		chinanorth3 denmarkeast eastasia eastus eastus2 francecentral germanywestcentral indonesiacentral israelcentral
		italynorth japaneast japanwest koreacentral malaysiawest mexicocentral newzealandnorth northeurope norwayeast
		polandcentral qatarcentral southafricanorth southcentralus southeastasia spaincentral swedencentral
		switzerlandnorth uaenorth uksouth usgovvirginia westeurope westus2 westus3`
	regionsWithoutZones = `australiacentral australiacentral2 australiasoutheast brazilsoutheast canadaeast chinaeast
		chinaeast2 chinaeast3 chinanorth chinanorth2 francesouth germanynorth jioindiacentral jioindiawest koreasouth
		northcentralus norwaywest southafricawest southindia swedensouth switzerlandwest uaecentral ukwest usdodcentral
		usdodeast usgovarizona usgovtexas westcentralus westindia westus`
)

func regions() []string { return strings.Fields(regionsWithZones + " " + regionsWithoutZones) }

// RegionZones lists the availability zones of the cluster's region.
func (c *Cluster) RegionZones() []int {
	if slices.Contains(strings.Fields(regionsWithoutZones), c.Location) {
		return nil
	}
	return []int{1, 2, 3}
}

// CloudOf names the Azure cloud that a region belongs to.
func CloudOf(region string) string {
	switch {
	case strings.HasPrefix(region, "china"):
		return ChinaCloud
	case strings.HasPrefix(region, "usgov"), strings.HasPrefix(region, "usdod"):
		return GovernmentCloud
	}
	return PublicCloud
}

func (c *checker) region() {
	add := func(key, value, remedy string) {
		c.Problems = append(c.Problems, Problem{Path: key, Value: value, Remedy: remedy})
	}
	switch cloud := CloudOf(c.Location); {
	case c.Location == "":
		add(LocationKey, "", "is required: name an Azure region, such as westeurope")
	case !slices.Contains(regions(), c.Location):
		add(LocationKey, c.Location, "is no Azure region that azkube knows"+Suggest(c.Location, regions()))
	case cloud != c.Cloud:
		add(CloudKey, c.Cloud, "set it to "+cloud+", the cloud of "+c.Location)
	}
}
