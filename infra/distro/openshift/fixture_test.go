package openshift_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/internal/spectest"
)

const (
	installConfig = `{metadata: {name: shop}, baseDomain: example.com, platform: {azure: {region: westeurope}}}`
	disk          = "https://rhcos.blob.core.windows.net/imagebucket/rhcos-azure."
)

var madeAt = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

// files is an assets folder.
type files map[string]string

func pointer(domain, role string) string {
	return `{"ignition":{"version":"3.2.0","config":{"merge":[{"source":"https://api-int.` + domain + `:22623/config/` + role + `"}]}}}`
}

func bootstrap(t *testing.T, infraID, config string, extraPaths ...string) string {
	t.Helper()
	certificate := func(life time.Duration) string {
		public, private, err := ed25519.GenerateKey(rand.Reader)
		require.NoError(t, err)
		template := &x509.Certificate{NotBefore: madeAt, NotAfter: madeAt.Add(life)}
		der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	var entries []string
	add := func(path, text string) {
		entries = append(entries, fmt.Sprintf(`{"path":"/opt/openshift/%s","contents":{"source":"data:text/plain;charset=utf-8;base64,%s"}}`,
			path, base64.StdEncoding.EncodeToString([]byte(text))))
	}
	add("tls/kubelet-client-ca-bundle.crt", certificate(87600*time.Hour)+certificate(24*time.Hour))
	add("manifests/cluster-infrastructure-02-config.yml", "status: {infrastructureName: "+infraID+"}")
	add("manifests/cluster-config.yaml", fmt.Sprintf("data: {install-config: %q}", config))
	for _, path := range extraPaths {
		add(path, "")
	}
	return `{"ignition":{"version":"3.2.0"},"storage":{"files":[` + strings.Join(entries, ",") + `]}}`
}

func installerOutput(t *testing.T, infraID string) files {
	t.Helper()
	architecture := func(name string) string {
		return fmt.Sprintf(`%q:{"rhel-coreos-extensions":{"azure-disk":{"url":"%s.vhd"}}}`, name, disk+name)
	}
	return files{
		"metadata.json": `{"clusterName":"shop","infraID":"` + infraID + `","azure":{"region":"westeurope","resourceGroupName":""}}`,
		"master.ign":    pointer("shop.example.com", "master"), "worker.ign": pointer("shop.example.com", "worker"),
		"bootstrap.ign":      bootstrap(t, infraID, installConfig),
		"auth/kubeconfig":    "clusters:\n- cluster: {server: 'https://api.shop.example.com:6443'}\n",
		"coreos-stream.json": `{"architectures":{` + architecture("x86_64") + "," + architecture("aarch64") + `}}`,
	}
}

// stack is one stack, whose secret store outlives a run.
type stack struct {
	files    files
	settings string
	history  distro.History
	secrets  distro.ScratchSecrets
	warnings string
}

func newStack(t *testing.T) *stack {
	t.Helper()
	return &stack{files: installerOutput(t, "shop-ab1cd"), history: distro.History{Now: madeAt.Add(time.Hour)}, secrets: distro.ScratchSecrets{}}
}

func (s *stack) run(t *testing.T) (distro.Distribution, error) {
	t.Helper()
	settings := "distribution: openshift\n" + s.settings
	if !strings.Contains(settings, "dns:") {
		settings += "\ndns: {baseDomain: example.com}"
	}
	source := spectest.Source(t, settings)
	source.Dir = t.TempDir()
	for name, text := range s.files {
		path := filepath.Join(source.Dir, "openshift", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	loaded, err := catalog.Load(source, s.history, nil)
	if err != nil {
		return nil, err
	}
	s.warnings = loaded.Warnings.String()
	return loaded.Kind.New(distro.Setup{Cluster: loaded.Cluster, Suffix: "0123abcd", Secrets: s.secrets, History: s.history})
}

func (s *stack) needs(t *testing.T) distro.Needs {
	t.Helper()
	made, err := s.run(t)
	require.NoError(t, err)
	return made.Needs()
}
