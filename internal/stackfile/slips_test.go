package stackfile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	plainProject = "name: azkube\nruntime: go"
	script       = "url: 'https://example.com/a', sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	images       = "/subscriptions/11111111-1111-4111-8111-111111111111/resourceGroups/shared/providers/Microsoft.Compute/images/"
)

func TestASlipIsRefusedWithItsCauseAndLine(t *testing.T) {
	for settings, want := range map[string]string{
		"admins: alice@example.com, bob@example.com":   "looks like a list",
		"admins: alice; bob":                           "looks like a list",
		"admins: [alice@example.com bob@example.com]":  "looks like a list",
		"admins: -alice@example.com":                   "looks like a list",
		"admins: ['alice@example.com,']":               "looks like a list",
		"admins: [“alice@example.com”]":                "curly quotes",
		"admins: [alice\u200b@example.com]":            "an invisible character (U+200B)",
		"masters: {zones: '1,2'}":                      "looks like a list",
		"masters: {zones: ['']}":                       "zones[0]: is empty",
		"tags: {owner=platform}":                       "write owner: platform",
		"tags: {env:prod}":                             "write env: prod",
		"tags: {owner:\u00a0platform}":                 "a no-break space",
		"tags: {owner\u00a0: platform}":                "a no-break space",
		"tags: {a: {{ team }}}":                        "a template's {{ }}",
		"tags: '{a: &a b, c: *a}'":                     "write keys with values",
		"pools: {a: {labels: {tier=web}}}":             "write tier: web",
		"masters: {count=3}":                           "as in count: 3",
		"masters: {count\u00a0: 3}":                    "a no-break space",
		"protect\u00a0: true":                          "a no-break space",
		"\u00a0azkube:protect: true":                   "a no-break space",
		"masters.count: 3":                             "indent count below masters:",
		"api: {allowedCidrs: [203.0.113.0/]}":          "write an IPv4 range",
		"api: {allowedCidrs: ['']}":                    "allowedCidrs[0]: is empty",
		"api: {allowedCidrs: [10.0.0.0/8, null]}":      "allowedCidrs[1]: is empty",
		"api: {allowedCidrs: ''}":                      "allowedCidrs: is empty",
		`masters: {image: "` + images + `a\nb"}`:       "write publisher:offer",
		`masters: {image: '` + images + `a"b'}`:        "write publisher:offer",
		"backup: {interval: 1w}":                       "with its unit",
		"masters: {count: 2}":                          "choose 1, 3, 5 or 7",
		"masters: {encryptAllDisks: true}":             "unknown key: remove it",
		"masters: {spot: true}":                        "it belongs at azkube:pools.NAME.spot",
		"masters: {vm_size: Standard_D4s_v5}":          "did you mean vmSize?",
		"masters: {osDisk: {size: 64}}":                "did you mean sizeGb?",
		"protected: true":                              "did you mean protect?",
		"podCidr: 10.0.0.0/8":                          "it belongs at azkube:network.podCidr",
		"azkube:location: westeurope":                  "it belongs at azure-native:location",
		"akzube:protect: true":                         "did you mean azkube:protect?",
		"AzKube:protect: true":                         "did you mean azkube:protect?",
		"azure_native:location: westeurope":            "did you mean azure-native:location?",
		"azure-native:subscriptionID: a":               "did you mean azure-native:subscriptionId?",
		"azure-native:config:location: northeurope":    "azure-native:location is also set in line 2",
		"tags: {city: Z\xfcrich}":                      "such as Windows-1252",
		"tags: {a: b\x1b}":                             "a control character",
		"other:deep: " + nested("[", "]", 50):          "40 levels deep at most",
		"other:deep: " + nested("{a: ", "}", 5000):     "40 levels deep at most",
		"pools: {a: {prepScript: {args: [1.30]}}}":     "quote it",
		"pools: {a: {prepScript: {args: [{a: b}]}}}":   "write a single value",
		"pools: {a: {dataDisks: [{mountPoint: /a}]}}":  "dataDisks[0].mountPoint: unknown key",
		"pools: {a: {taints: 'a:NoSchedule,b:Never'}}": "looks like a list",
	} {
		_, err := loadSource(readFiles(t, plainProject, head+"  "+settings+"\n"))
		if assert.ErrorContains(t, err, want, "%.100s", settings) {
			assert.Regexp(t, `[Ll]ine 3\b`, err.Error(), "%.100s", settings)
		}
	}
}

func nested(opening, closing string, depth int) string {
	return strings.Repeat(opening, depth) + "x" + strings.Repeat(closing, depth)
}

func TestUnknownKeysThatAliasesRepeatAreNotAllListed(t *testing.T) {
	text := head + "  x:a: &a\n" + manyKeys(90) + "  pools: {a: *a, b: *a, c: *a}"
	_, err := load(t.TempDir(), text)
	require.Error(t, err)
	assert.Equal(t, 100, strings.Count(err.Error(), "unknown key"))
}

func TestAKeyInTwoSpellingsIsRefused(t *testing.T) {
	_, err := readFiles(t, plainProject, head+"  azkube:masters: {count: 3}\n  masters: {count: 1}\n")
	assert.ErrorContains(t, err, "line 4: azkube:masters is also set in line 3")
}

func TestOtherNamespacesAreLeftAlone(t *testing.T) {
	loaded, err := loadSource(readFiles(t, plainProject, quiet+`
  kubernetes:enableServerSideApply: true
  aws:region: eu-west-1
  azure:location: westus
  azure:tags: {v: 1.30}
  azure-native:oidcAudience: api://AzureADTokenExchange
  azure-native:aSettingOfTomorrow: true
  pulumi:tags: {team=a}
`))
	require.NoError(t, err)
	assert.Empty(t, loaded.Warnings)
}

func TestArgumentsAndTagValuesAreData(t *testing.T) {
	loaded, err := loadSource(readFiles(t, plainProject, quiet+`  tags: {a: " b ", list: "c, d", odd: "e\x7f\Nf"}
  admins: ["Doe, Jo", "https://login.example.com/#jo@example.com", ""]
  pools: {a: {prepScript: {`+script+`, args: [" padded ", " ", "", "a@b, c@d", "[x]"]}}}`))
	require.NoError(t, err)
	assert.Equal(t, []string{" padded ", " ", "", "a@b, c@d", "[x]"}, loaded.Cluster.Pools["a"].PrepScript.Args)
	assert.Equal(t, map[string]string{"a": " b ", "list": "c, d", "odd": "e\x7f\u0085f"}, loaded.Cluster.Tags)
	assert.Equal(t, []string{"Doe, Jo", "https://login.example.com/#jo@example.com"}, loaded.Cluster.Admins)

	// A running cluster got these trimmed, so its owner is told why it changes.
	var padded []string
	for _, warning := range loaded.Warnings {
		assert.Contains(t, warning.Remedy, "Earlier releases dropped them")
		padded = append(padded, warning.Path)
	}
	assert.Equal(t, []string{"azkube:pools.a.prepScript.args[0]", "azkube:pools.a.prepScript.args[1]", "azkube:tags.a"}, padded)
}

func TestATagMayBeNamedSecure(t *testing.T) {
	cluster, err := load(t.TempDir(), head+"  tags: {secure: true}")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"secure": "true"}, cluster.Tags)
}

func TestWhatMayBeMeantIsKeptWithAWarning(t *testing.T) {
	for settings, want := range map[string]string{
		"tags: {note: a, b}":      "azkube:tags.b: has no value",
		"tags:\n    colour: #fff": "azkube:tags.colour: has no value",
		"tags: {a: “b”}":          "the curly quotes become part of the value",
		"pools: {a: {prepScript: {" + script + ", args: -a -b}}}": "is passed as one argument",
	} {
		loaded, err := loadSource(readFiles(t, plainProject, quiet+"  "+settings))
		require.NoError(t, err, settings)
		require.Len(t, loaded.Warnings, 1, settings)
		assert.Contains(t, loaded.Warnings.String(), want, settings)
	}
}

func TestATimeMayBeGivenInDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"1d": 24 * time.Hour, "0.5D": 12 * time.Hour, "0d90m": 90 * time.Minute} {
		cluster, err := load(t.TempDir(), head+"  timeouts: {create: "+text+"}")
		require.NoError(t, err, text)
		assert.Equal(t, want, time.Duration(cluster.Timeouts.Create), text)
	}
}
