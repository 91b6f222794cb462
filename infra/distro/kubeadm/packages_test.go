package kubeadm

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/internal/testprogram"
)

var keyMade = time.Date(2020, time.January, 1, 12, 0, 0, 0, time.UTC)

type signingKey struct{ *openpgp.Entity }

func newSigningKey(t *testing.T) signingKey {
	t.Helper()
	config := &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA, Time: func() time.Time { return keyMade }}
	entity, err := openpgp.NewEntity("packages", "", "", config)
	require.NoError(t, err)
	entity.Subkeys = nil
	return signingKey{entity}
}

func (k signingKey) fingerprint() string { return fmt.Sprintf("%X", k.PrimaryKey.Fingerprint) }

// until returns a copy that expires on 1 January of that year. One that lasts longer was renewed later.
func (k signingKey) until(t *testing.T, year int) string {
	t.Helper()
	identity := k.PrimaryIdentity()
	signature := identity.SelfSignature
	signature.CreationTime = keyMade.AddDate(0, 0, year-keyMade.Year())
	signature.KeyLifetimeSecs = new(uint32(keyMade.AddDate(year-keyMade.Year(), 0, 0).Sub(keyMade).Seconds()))
	require.NoError(t, signature.SignUserId(identity.Name, k.PrimaryKey, k.PrivateKey, nil))

	var text bytes.Buffer
	writer, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	require.NoError(t, err)
	require.NoError(t, k.Serialize(writer))
	require.NoError(t, writer.Close())
	return text.String() + "\n"
}

type keySource struct {
	// copies are the Release.key files, by minor. The node installs 1.34, and 1.37 is the newest it knows.
	copies map[int]string
	mirror bool
	// files are those in the node's configuration folder.
	files map[string]string
}

// trust runs the node's script. It returns each trusted key as "FINGERPRINT YEAR", or the complaint.
func (s keySource) trust(t *testing.T, pinned signingKey) string {
	t.Helper()
	testprogram.Find(t, "gpg")
	testprogram.Find(t, "curl")
	routes := http.NewServeMux()
	for minor, text := range s.copies {
		routes.HandleFunc(fmt.Sprintf("/core:/stable:/v1.%d/deb/Release.key", minor), func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, text)
		})
	}
	server := httptest.NewServer(routes)
	defer server.Close()
	config := t.TempDir()
	for name, text := range s.files {
		require.NoError(t, os.WriteFile(filepath.Join(config, name), []byte(text), 0o600))
	}

	const run = `
config=$1 package_source=$2 package_mirror=$3 package_fingerprint=$4 kubernetes_keyring=$1/keyring
version=1.34.3 newest_minor=37
step() { :; }
retry() { "${@:2}" >&2; }
fail() { echo "$1"; exit; }
mkdir -m 700 "$config/keys"
write_keyring "$config/keys"
describe_keys "$config/keys" "$kubernetes_keyring" | while read -r key end; do echo "$key $(date -ud "@$end" +%Y)"; done`
	command := exec.Command(testprogram.Find(t, "bash"), "-c", "set -euo pipefail\n"+script("common")+script("packages")+run,
		"-", config, server.URL, strconv.FormatBool(s.mirror), pinned.fingerprint())
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, err := command.Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(output))
}

func TestANodeTrustsTheLongestLastingCopyOfThePackagesKey(t *testing.T) {
	t.Parallel()
	upstream, other := newSigningKey(t), newSigningKey(t)
	expired, lasting, foreign := upstream.until(t, 2024), upstream.until(t, 2090), other.until(t, 2095)
	renewed := "^" + upstream.fingerprint() + " 2090$"
	for name, c := range map[string]struct {
		keySource
		want string
	}{
		"the newest minor has it":    {keySource{copies: map[int]string{34: expired, 37: lasting}}, renewed},
		"a later minor has it":       {keySource{copies: map[int]string{34: expired, 37: expired, 39: lasting}}, renewed},
		"the node's minor has it":    {keySource{copies: map[int]string{34: lasting, 37: upstream.until(t, 2080)}}, renewed},
		"a web page is passed over":  {keySource{copies: map[int]string{34: lasting, 38: "<html>"}}, renewed},
		"another key is passed over": {keySource{copies: map[int]string{34: lasting, 37: foreign}}, renewed},
		"another key alone fails":    {keySource{copies: map[int]string{34: foreign}}, "does not serve the key .* mirrors.packagesKey$"},
		"no copy fails":              {keySource{}, "none came from http"},
		"an expiry is named": {
			keySource{copies: map[int]string{34: upstream.until(t, 2022), 37: expired}}, "^it expired on 2024-01-01, .* mirrors.packagesKey$",
		},
		"a mirror may sign anew": {
			keySource{copies: map[int]string{34: foreign}, mirror: true}, "^" + other.fingerprint() + " 2095$",
		},
		"an image may list a key": {
			keySource{copies: map[int]string{34: foreign}, files: map[string]string{"trusted-package-keys": other.fingerprint() + "\n"}},
			"^" + other.fingerprint() + " 2095$",
		},
		"the user's key needs no download": {
			keySource{files: map[string]string{"packages.asc": foreign}}, "^" + other.fingerprint() + " 2095$",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Regexp(t, c.want, c.trust(t, upstream)) })
	}
}

func TestTheUsersPackagesKeyReachesEveryNodeAndRollsNone(t *testing.T) {
	key := newSigningKey(t).until(t, 2090)
	named := func(text string) settings {
		return settings{"mirrors": fmt.Sprintf(`{"packagesKey": %q}`, save(t, text))}
	}
	secrets := distro.ScratchSecrets{}
	without, with := render(t, secrets, nil), render(t, secrets, named("\ufeff"+strings.ReplaceAll(key, "\n", "\r\n")))
	for _, source := range []string{with.member.Source, with.worker.Script.Source} {
		assert.Equal(t, key, load(t, unpack(t, source)+configDir+"packages.asc"))
	}
	assert.NotEqual(t, without.member.Revision, with.member.Revision)
	assert.NotEqual(t, without.worker.Script.Revision, with.worker.Script.Revision)
	assert.Equal(t, without.Needs().Pools["general"].Revision, with.Needs().Pools["general"].Revision)

	for text, want := range map[string]string{
		key[:len(key)/2]: "gpg --armor --export",
		"\x99\x01\x0d":   "gpg --armor --export",
		strings.ReplaceAll(key, "PUBLIC", "PRIVATE"): "this is a private key",
	} {
		_, problems := resolve(t, named(text), today)
		assert.Contains(t, fmt.Sprint(problems.Errors()), want)
	}
}
