package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/automation/internal/engine"
)

func TestAKubeconfigOfARebuiltClusterIsOverwritten(t *testing.T) {
	const ours = `
current-context: azkube-admin@shop
clusters: [{name: shop, cluster: {server: "https://shop.example", certificate-authority-data: b3Vycw==}}]
users: [{name: azkube-admin@shop, user: {client-key-data: a2V5}}]
contexts: [{name: azkube-admin@shop, context: {cluster: shop, user: azkube-admin@shop}}]
`
	earlier := strings.Replace(ours, "b3Vycw==", "b3RoZXI=", 1)
	require.NoError(t, refuseLoss([]byte(earlier), []byte(ours)))
	require.Error(t, refuseLoss([]byte(strings.ReplaceAll(earlier, "shop", "blog")), []byte(ours)))
}

func TestAKubeconfigOverwritesOnlyItsOwnClustersCertificates(t *testing.T) {
	const ours = `
clusters: [{name: shop, cluster: {server: "https://api.shop.azkube.internal", certificate-authority-data: b3Vycw==}}]
users: [{name: admin, user: {client-key-data: a2V5}}]
contexts: [{name: shop, context: {cluster: shop, user: admin}}]
`
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(ours) }
	for name, test := range map[string]struct{ old, lost string }{
		"an empty file":               {"", ""},
		"no kubeconfig":               {"some notes", ""},
		"an earlier one":              {edited("a2V5", "b2xk"), ""},
		"one with names of one's own": {edited("admin", "me", "name: shop", "name: prod", "cluster: shop", "cluster: prod"), ""},
		"another cluster":             {edited("shop", "aks", ", certificate-authority-data: b3Vycw==", ""), "cluster aks"},
		"a namesake with another CA":  {edited("b3Vycw==", "b3RoZXI="), "cluster shop"},
		"a user of no cluster here":   {edited("users: [", "users: [{name: me, user: {client-key-data: b2xk}}, "), "user me"},
		"a token":                     {edited("client-key-data: a2V5", "token: only-copy"), "user admin"},
		"only users":                  {"users: [{name: me, user: {token: only-copy}}]", "user me"},
		"one with a typo":             {"users: [{name: me, user: {token: only-copy}]", "cannot be read"},
	} {
		path := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.WriteFile(path, []byte(test.old), 0o644))
		refusal := writeKubeconfig(path, ours)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		if test.lost != "" {
			require.ErrorIs(t, refusal, engine.ErrUnsafe, name)
			assert.ErrorContains(t, refusal, test.lost, name)
			assert.NotContains(t, refusal.Error(), "only-copy", name)
			assert.Equal(t, test.old, string(text), name)
			continue
		}
		require.NoError(t, refusal, name)
		assert.Equal(t, ours, string(text), name)
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm(), name)
	}
}
