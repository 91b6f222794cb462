package lab

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/distro/kubeadm"
	"github.com/azkube/azkube/infra/releases"
)

// run.sh boots the last line of the file unless it is told another minor.
func TestTheLabBootsWhatAzkubeOffers(t *testing.T) {
	text, err := os.ReadFile("versions")
	require.NoError(t, err)
	booted := strings.Fields(string(text))
	require.Len(t, booted, len(releases.All()))

	assert.Equal(t, kubeadm.Kind().Profile.Defaults.KubernetesVersion.String(), booted[len(booted)-1], "the default")
	for i, release := range releases.All() {
		assert.Regexp(t, fmt.Sprintf(`^1\.%d\.\d+$`, release.Minor), booted[i])
	}
}
