package deploy

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/engine"
)

const releasedFolder = "../scenarios/testdata/released/"

func releasedState(t *testing.T, path string) engine.State {
	t.Helper()
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	files, err := fs.Glob(archive, ".azkube/*/.pulumi/stacks/azkube/*.json")
	require.NoError(t, err)
	require.Len(t, files, 1)
	text, err := fs.ReadFile(archive, files[0])
	require.NoError(t, err)
	var stored struct {
		Checkpoint struct{ Latest apitype.DeploymentV3 }
	}
	require.NoError(t, json.Unmarshal(text, &stored))
	require.NotEmpty(t, stored.Checkpoint.Latest.Resources)
	return engine.State{Exists: true, DeploymentV3: stored.Checkpoint.Latest}
}

func TestReleasedStacksHoldNothingForeign(t *testing.T) {
	for _, pattern := range []string{"*.zip", "*/*.zip", "*/failed/*.zip"} {
		paths, err := filepath.Glob(releasedFolder + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			state := releasedState(t, path)
			assert.Empty(t, foreignResources(state), path)

			delete(state.Root().Outputs, "record")
			assert.Empty(t, foreignResources(state), "%s before its first update has succeeded", path)

			state.Resources = slices.DeleteFunc(state.Resources, func(made apitype.ResourceV3) bool {
				return made.Type == "pulumi:index:Stash"
			})
			assert.Empty(t, foreignResources(state), "%s after a destroy that failed", path)
		}
	}
}

func TestAnotherProgramsResourcesAreRefusedByName(t *testing.T) {
	released := releasedState(t, releasedFolder+"1/kubeadm.zip")
	below := func(parent resource.URN, token tokens.Type, name string) apitype.ResourceV3 {
		var parentType tokens.Type
		if parent != released.Root().URN {
			parentType = parent.QualifiedType()
		}
		return apitype.ResourceV3{URN: resource.NewURN("shop", "azkube", parentType, token, name), Type: token, Parent: parent}
	}
	refusal := func(added ...apitype.ResourceV3) error {
		state := released
		state.Resources = slices.Concat(state.Resources, added)
		return (&Stack{Stack: &engine.Stack{Name: "shop", State: state}}).refuseForeign()
	}
	root := released.Root().URN
	for token, name := range map[tokens.Type]string{
		"azure-native:network:Zone":                  "shop.example.com",
		"azure-native:network:RecordSet":             "*.apps.shop.example.com",
		"random:index/randomPassword:RandomPassword": "vault-admin",
	} {
		assert.ErrorContains(t, refusal(below(root, token, name)), name)
	}

	for token, name := range map[tokens.Type]string{
		"kubernetes:core/v1:Namespace":                  "shop",
		"pulumi:providers:kubernetes":                   "cluster",
		"pulumi:index:Stash":                            "notes",
		"random:index/randomPassword:RandomPassword":    "database",
		"azure-native:resources:ResourceGroup":          "shop-data-rg",
		"azure-native:storage:StorageAccount":           "shop-assets",
		"azure-native:network:RecordSet":                "www.shop.example.com",
		"azure-native:network:PublicIPAddress":          "shop-ingress-ip",
		"azure-native:network:ApplicationSecurityGroup": "shop-web",
		"azure-native:compute:Gallery":                  "gallery_team",
		"azkube:index:Identity":                         "shop-app",
		"azkube:index:Network":                          "hub-vnet",
		"example:index:Application":                     "shop",
	} {
		err := refusal(below(root, token, name))
		require.ErrorIs(t, err, engine.ErrUnsafe, token)
		assert.ErrorContains(t, err, string(token)+" "+name)
	}

	pool := below(root, poolType, "shop-gpu")
	assert.NoError(t, refusal(pool), "a pool whose first update failed before it had a machine")
	assert.ErrorContains(t, refusal(pool, below(pool.URN, scaleSetType, "shop-gpu")), "NodePool shop-gpu")

	read := below(root, "pulumi:pulumi:StackReference", "hub")
	read.External = true
	assert.NoError(t, refusal(read), "what is only read is never deleted")
}
