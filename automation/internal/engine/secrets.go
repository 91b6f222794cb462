package engine

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// ConfigFileVariable makes the engine read another stack file than the project's.
const ConfigFileVariable = "PULUMI_OPTION_CONFIG_FILE"

// secretsSettings is how the state records the passphrase's salt, or a key service and its key.
type secretsSettings struct {
	Salt         string `json:"salt"`
	URL          string `json:"url"`
	EncryptedKey []byte `json:"encryptedkey"`
}

// checkSecretsSettings refuses a stack file that does not say how the state is encrypted. The engine
// would make up new settings and encrypt the cluster's keys with them, locking other checkouts out.
func (s *Stack) checkSecretsSettings() error {
	provider := s.State.SecretsProviders
	if provider == nil || len(provider.State) == 0 || len(s.State.Resources) == 0 {
		return nil
	}
	var stored secretsSettings
	if err := json.Unmarshal(provider.State, &stored); err != nil {
		return fmt.Errorf("reading the state's secrets settings: %w", err)
	}
	path := s.configFile()
	_, stack, err := s.Project.read(s.Name, path)
	if err != nil {
		return err
	}
	file := stack.File
	var want string
	switch provider.Type {
	case "passphrase":
		if file.EncryptionSalt == stored.Salt && keyService(file) == "" {
			return nil
		}
		want = "encryptionsalt: " + stored.Salt
	case "cloud":
		key := base64.StdEncoding.EncodeToString(stored.EncryptedKey)
		if keyService(file) == stored.URL && file.EncryptedKey == key {
			return nil
		}
		want = "secretsprovider: " + stored.URL + "\nencryptedkey: " + key
	default: // Pulumi Cloud keeps the key itself.
		return nil
	}
	return Invalidf("the secrets settings of %s are missing, or are not those of the stack's state; "+
		"restore the file from version control, or give it exactly these:\n%s", path, want)
}

// keyService is the URL of the service that holds the stack's key, if any does.
func keyService(file *workspace.ProjectStack) string {
	if file.SecretsProvider == "passphrase" || file.SecretsProvider == "default" {
		return ""
	}
	return file.SecretsProvider
}
