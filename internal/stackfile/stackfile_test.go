package stackfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
)

const head = "config:\n  azure-native:location: westeurope\n"

func load(dir, text string) (*spec.Cluster, error) {
	source, err := Parse(dir, "shop", []byte(text))
	if err != nil {
		return nil, err
	}
	loaded, err := catalog.Load(source, distro.History{Now: time.Unix(1798243200, 0), Simulated: true}, nil)
	return loaded.Cluster, err
}

func TestAFileAsPeopleSaveItGivesTheSameCluster(t *testing.T) {
	const settings = "  azkube:tags: {release: '1.30', note: \"a 😀 <b> \\\"c\\\" \\\\\", n: 12}\n  azkube:pools:\n    a: {count: 2}\n    b: {count: 2, spot: true}\n    c: {}\n"
	clean, err := load(t.TempDir(), head+settings)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"release": "1.30", "note": `a 😀 <b> "c" \`, "n": "12"}, clean.Tags)
	for name, text := range map[string]string{
		"CRLF and a byte-order mark": "\ufeff" + strings.ReplaceAll(head+settings, "\n", "\r\n"),
		"document markers":           "---\n" + head + settings + "---\n",
		"secrets settings":           "encryptionsalt: v1:a\n" + head + settings + "  azure-native:clientSecret: {secure: abc}\n",
		"no namespace":               head + strings.ReplaceAll(settings, "azkube:", ""),
		"empty keys":                 head + strings.Replace(settings, "c: {}", "c:", 1) + "  azkube:ssh:\n  azkube:admins: ''\n",
		"anchors":                    head + strings.NewReplacer("a: {", "a: &a {", "b: {count: 2,", "b: {<<: *a,").Replace(settings),
	} {
		cluster, err := load(t.TempDir(), text)
		require.NoError(t, err, name)
		assert.Equal(t, clean.File, cluster.File, name)
	}
}

func manyKeys(count int) (text string) {
	for i := range count {
		text += fmt.Sprintf("    k%d: v\n", i)
	}
	return text
}

func mistakes() map[string]string {
	return map[string]string{
		head + "  azkube:tags: {v: 1.30}":                       `tags.v: "1.30": Pulumi would change this value: quote it`,
		head + "  azkube:tags: {v: 007}":                        "quote it",
		head + "  azkube:tags: {v: 2026-01-02}":                 "quote it",
		head + "  azkube:tags: {v: True}":                       "quote it",
		head + "  azkube:tags: {v: 12345678901234567890}":       "quote it",
		head + "  azkube:tags: {010: a}":                        "would change the key 010",
		head + "  azkube:masters: {count: 010}":                 "without leading zeros",
		head + "  azkube:kubernetesVersion: 1.30":               `"1.30": write a full version`,
		head + "azkube:protect: true":                           "indent it below config:",
		head + "confg: {}":                                      "did you mean config?",
		head + "  azkube:name: a\n  azkube:name: b":             "already defined",
		head + "  azkube:pools: {a: {count: 1, count: 2}}":      "already defined",
		head + "\tazkube:name: a":                               "Line 3 is indented with a tab",
		head + "  azkube:api:\u00a0{}\n    port: 1":             "Line 3 has a no-break space",
		"```yaml\n" + head + "```":                              "Line 1 is a Markdown fence",
		head + "---\n" + head:                                   "only the first YAML document",
		head + "  azkube:tags:\n" + manyKeys(1001):              "1000 keys at most",
		head + "#" + strings.Repeat("x", spec.MaxFileBytes):     "1 MiB at most",
		head + "  azkube:pools: &a {b: {labels: *a}}":           "line 3: this alias holds itself",
		head + "  azkube:admins: &a [*a]":                       "line 3: this alias holds itself",
		head + "  azkube:ssh: {publicKeys: [{secure: abc}]}":    "without --secret",
		head + "  azkube:protect: {secure: abc}\n  azkube:x: y": "without --secret",
		"- a": "keys below config:",
		"":    "location: is required",
	}
}

func TestWhatTheEngineWouldHideOrChangeIsReported(t *testing.T) {
	for text, want := range mistakes() {
		_, err := load(t.TempDir(), text)
		assert.ErrorContains(t, err, want, "%.120s", text)
	}
}

func FuzzAnyFileGivesAClusterOrItsProblems(f *testing.F) {
	for text := range mistakes() {
		f.Add(text[:min(len(text), 200)])
	}
	f.Add(head + "  azkube:distribution: kubespray\n  azkube:network: {vnetCidr: 10.0.0.0/8}\n  azkube:pools: {a: {zones: 1, taints: 'a:NoExecute', dataDisks: {sizeGb: 1, mountPath: /a}}}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		cluster, err := load(dir, text)
		if _, invalid := errors.AsType[*spec.InvalidError](err); !invalid {
			require.NoError(t, err)
			require.True(t, cluster.Network.NodesCIDR.IsValid())
		}
	})
}
