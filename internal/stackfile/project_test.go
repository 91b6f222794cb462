package stackfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
)

const (
	projectHead = "name: azkube\nruntime: go\nconfig:\n"
	// quiet is a stack file that has no warning of its own.
	quiet = head + "  azkube:api: {visibility: private}\n"
)

// readFiles writes a project and its stack shop, and reads them as the binary does.
func readFiles(t *testing.T, project, stack string) (spec.Source, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(project), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.shop.yaml"), []byte(stack), 0o600))
	file, err := ReadProject(filepath.Join(dir, "Pulumi.yaml"))
	if err != nil {
		return spec.Source{Dir: dir}, err
	}
	read, err := file.ReadStack("shop", file.StackPath("shop"))
	read.Source.Dir = dir
	return read.Source, err
}

func loadSource(source spec.Source, err error) (catalog.Loaded, error) {
	if err != nil {
		return catalog.Loaded{}, err
	}
	return catalog.Load(source, distro.History{Now: time.Unix(1798243200, 0), Simulated: true}, nil)
}

func TestEachValueComesFromTheFileThatPulumiTakesItFrom(t *testing.T) {
	source, err := readFiles(t, projectHead+`
  azure-native:location: northeurope
  masters: {value: {count: 5, etcdDisk: {sizeGb: 64}}}
  azkube:machineDefaults: {default: {zones: [1, 2]}}
  admins: [alice]
  protect: true
  azkube:tags.team: platform
  azkube:tags["a.b"]: dotted
  azkube:pools.web.count: 7
  azkube:pools.web.maxPods: 50
  aws:region: eu-west-1
`, quiet+"  tags: {env: ''}\n  pools: {web: {count: 0}}\n  azure-native:clientSecret: {secure: abc}\n")
	loaded, err := loadSource(source, err)
	require.NoError(t, err)
	assert.Empty(t, loaded.Warnings)

	got := map[string]string{}
	for _, value := range loaded.Cluster.Effective(source) {
		got[value.Path] = value.JSON + " " + filepath.Base(value.Origin)
	}
	assert.Subset(t, got, map[string]string{
		"azure-native:location":   `"westeurope" Pulumi.shop.yaml`,
		"masters.count":           "5 Pulumi.yaml",
		"masters.etcdDisk.sizeGb": "64 Pulumi.yaml",
		"masters.etcdDisk.type":   `"Premium_LRS" default`,
		"masters.zones":           "[1,2] machineDefaults",
		"machineDefaults.zones":   "[1,2] Pulumi.yaml",
		"admins":                  `["alice"] Pulumi.yaml`,
		"protect":                 "true Pulumi.yaml",
		"tags.team":               `"platform" Pulumi.yaml`,
		`tags["a.b"]`:             `"dotted" Pulumi.yaml`,
		"tags.env":                `"" Pulumi.shop.yaml`,
		"pools.web.count":         "0 Pulumi.shop.yaml",
		"pools.web.maxPods":       "50 Pulumi.yaml",
		"pools.web.spot":          "false default",
	})
	assert.NotContains(t, got, "azure-native:clientSecret")
	assert.NotContains(t, got, "machineDefaults.secureBoot")
}

func TestWhatIsLeftOutIsNamedInAWarning(t *testing.T) {
	for name, c := range map[string]struct{ project, stack, want string }{
		"shared tags": {
			projectHead + "  tags: {value: {team: a, cost: b, env: c}}", "  tags: {env: d}",
			"azkube:tags: replaces the whole value in the project's file, which drops azkube:tags.team, azkube:tags.cost: ",
		},
		"a key deep in a shared map": {
			projectHead + "  masters: {value: {osDisk: {sizeGb: 99}}}", "  masters: {osDisk: {type: Premium_LRS}}",
			"drops azkube:masters.osDisk.sizeGb: ",
		},
		"an empty key":  {projectHead + "  tags: {value: {team: a}}", "  tags:", "drops azkube:tags.team: "},
		"shared admins": {projectHead + "  admins: [alice, bob]", "  admins: [bob]", `drops "alice": `},
		"environments": {
			projectHead + "  protect: false", "environment: [corp/azure, corp/tags]",
			`environment: "corp/azure, corp/tags": only the stack's real backend can open these`,
		},
		"a key of a renamed project": {
			"name: platform\nruntime: go", "  protect: true\n  replicas: 3",
			"platform:protect: belongs to project platform, and azkube does not read it: if it should, write azkube:protect",
		},
	} {
		loaded, err := loadSource(readFiles(t, c.project, quiet+c.stack))
		require.NoError(t, err, name)
		require.Len(t, loaded.Warnings, 1, name)
		assert.Contains(t, loaded.Warnings.String(), c.want, name)
		assert.Contains(t, loaded.Warnings.String(), "(Pulumi.shop.yaml, line 4)", name)
	}
}

func TestTheBinaryAndTheProgramFindTheSameMistakesInTheProjectsFile(t *testing.T) {
	for settings, want := range map[string]string{
		"  tags: {value: {v: 1.30}}":                      "Pulumi would change this value: quote it (Pulumi.yaml, line 4)",
		"  masters:\n    value:\n      cuont: 3":          "did you mean count? (Pulumi.yaml, line 6)",
		"  masters:\n    default:\n      count: 2":        "choose 1, 3, 5 or 7",
		"  azkube:masters.count: 2":                       "(Pulumi.yaml, line 4)",
		"  azkube:masters.cuont: 3":                       "did you mean count? (Pulumi.yaml, line 4)",
		"  kubernetesVersion: 1.30":                       "write a full version, x.y.z (Pulumi.yaml, line 4)",
		"  azkub:protect: true":                           "did you mean azkube:protect? (Pulumi.yaml, line 4)",
		"  tags: {team: a}":                               "line 4: azkube:tags: in this file a map goes below value:",
		"  protect: true\n  azkube:protect: false":        "line 5: azkube:protect is also set in line 4",
		"  tags: {value: {a: b}}\n  azkube:tags.c: d":     "line 5: azkube:tags is also set in line 4",
		"  protect: true\nazkube:admins: [a]":             "indent it below config: (Pulumi.yaml, line 5)",
		"  protect: true\n---\nconfig: {}":                "line 5: Pulumi reads only the first YAML document",
		"  other:list[999999999]: a":                      "line 4: a key may have 10 parts, and an index below 100",
		"  protect: true\ndescription: Z\xfcrich cluster": "Line 5 is in another encoding",
	} {
		source, err := readFiles(t, projectHead+settings, head)
		_, err = loadSource(source, err)
		assert.ErrorContains(t, err, want, settings)
		_, inProgram := loadSource(ForProgram(source.Dir, "shop", source.Values))
		assert.Equal(t, err, inProgram, settings)
	}
}

func TestAKeyThatTheProjectDeclaresMustBeSetWithItsType(t *testing.T) {
	const project = projectHead + "  admins: {type: array, items: {type: string}}"
	_, err := readFiles(t, project, head)
	assert.ErrorContains(t, err, "each stack file must set azkube:admins")
	_, err = readFiles(t, project, head+"  admins: alice")
	assert.ErrorContains(t, err, "is declared as array<string>")
	_, err = readFiles(t, project, head+"  admins: [alice]")
	assert.NoError(t, err)
}

func TestASecretSubscriptionIsNotTakenForAnother(t *testing.T) {
	const identity = "/subscriptions/11111111-1111-4111-8111-111111111111/resourceGroups/shared" +
		"/providers/Microsoft.ManagedIdentity/userAssignedIdentities/a"
	_, err := load(t.TempDir(), head+"  azure-native:subscriptionId: {secure: abc}\n  identity: {nodesId: "+identity+"}")
	assert.NoError(t, err)
}

func TestAliasesCountTowardsTheLimitBeforeTheyAreWrittenOut(t *testing.T) {
	nested := "  x:a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'l'; name++ {
		nested += "  x:" + string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 9) + "]\n"
	}
	long := "  x:a: &a " + strings.Repeat("x", 50_000) + "\n  x:b: [" + strings.Repeat("*a, ", 12_000) + "]\n"
	for _, aliases := range []string{long, nested} {
		for project, stack := range map[string]string{projectHead + aliases: head, projectHead + "  protect: true": head + aliases} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readFiles(t, project, stack)
			runtime.ReadMemStats(&after)
			assert.ErrorContains(t, err, "with its aliases written out, the file may have 1 MiB at most")
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(20<<20))
		}
	}
}
