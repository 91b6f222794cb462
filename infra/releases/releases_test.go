package releases

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Upgrades go one minor at a time, so a gap would strand the clusters below it.
func TestMinorsAreConsecutive(t *testing.T) {
	all := All()
	for i := 1; i < len(all); i++ {
		assert.Equal(t, all[i-1].Minor+1, all[i].Minor)
		assert.True(t, all[i].EndOfLife.After(all[i-1].EndOfLife), "1.%d", all[i].Minor)
	}
}

func TestAddonsMatchTheirMinor(t *testing.T) {
	for _, r := range All() {
		for _, tag := range []string{r.CloudController, r.Autoscaler, "v" + r.Version()} {
			assert.Regexp(t, fmt.Sprintf(`^v1\.%d\.\d+$`, r.Minor), tag)
		}
		for _, tag := range []string{r.DiskCSI, r.Flannel, r.Cilium} {
			assert.Regexp(t, `^v\d+\.\d+\.\d+$`, tag)
		}
	}
}

func TestCiliumFollowsKubernetesOneMinorAtATime(t *testing.T) {
	minor := func(r Release) (minor int) {
		_, err := fmt.Sscanf(r.Cilium, "v1.%d.", &minor)
		assert.NoError(t, err)
		return minor
	}
	all := All()
	for i := 1; i < len(all); i++ {
		assert.Contains(t, []int{0, 1}, minor(all[i])-minor(all[i-1]), "1.%d", all[i].Minor)
		if all[i].Minor >= 36 {
			assert.GreaterOrEqual(t, minor(all[i]), 20, "no older Cilium is tested with 1.%d", all[i].Minor)
		}
	}
}

func TestFind(t *testing.T) {
	oldest, ok := Find(33)
	assert.True(t, ok)
	assert.Equal(t, All()[0], oldest)
	for _, minor := range []int{32, Newest().Minor + 1} {
		_, ok := Find(minor)
		assert.False(t, ok, "1.%d", minor)
	}
}
