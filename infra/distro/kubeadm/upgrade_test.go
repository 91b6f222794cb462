package kubeadm

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEtcdMovesToItsNextMinorOnlyBesideMembersThatAllowIt(t *testing.T) {
	// Each member's address is its version.
	const fake = `
version=1.37.2 init_config= shipped=$1 cluster_version=$2 running_versions=$3
step() { :; }
pull_image() { :; }
kubeadm() { echo "mirror/etcd:$shipped"; }
read_members() { members=$(printf 'id name %s voter\n' $running_versions); }
etcd_version() { echo "$1"; }
mkdir -p "$patches" && echo stale >"$patches/etcd+strategic.yaml"
choose_etcd peer
cat "$patches"/* 2>/dev/null || true`
	const held = `spec: {containers: [{name: etcd, image: "mirror/etcd:3.6.11-0"}]}` + "\n"
	for name, c := range map[string]struct{ shipped, cluster, members, patch string }{
		"the members of a 1.36 are too old":    {"3.7.0-0", "1.36.8", "3.6.8 3.6.8 3.6.8", held},
		"one old member is enough":             {"3.7.0-0", "1.36.8", "3.6.11 3.6.8 3.6.12", held},
		"the last master follows the first":    {"3.7.0-0", "1.37.2", "3.6.11 3.6.11 3.6.8", held},
		"a joining master follows the members": {"3.7.0-0", "1.37.2", "3.6.11 3.6.11 3.6.11", held},
		"the next upgrade moves on":            {"3.7.0-0", "1.37.1", "3.6.11 3.6.11 3.6.11", ""},
		"and the other masters follow":         {"3.7.0-0", "1.37.2", "3.7.0 3.6.11 3.6.11", ""},
		"an older minor is left to kubeadm":    {"3.6.8-0", "1.35.4", "3.6.6 3.6.6 3.6.6", ""},
	} {
		text := script("common") + "config=$4\n" + script("upgrade") + fake
		assert.Equal(t, c.patch, succeed(t, "bash", "-euc", text, "-", c.shipped, c.cluster, c.members, t.TempDir()), name)
	}
}
