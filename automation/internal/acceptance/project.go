package acceptance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/azkube/azkube/automation/internal/cli"
	"github.com/azkube/azkube/automation/internal/deploy"
	"github.com/azkube/azkube/automation/internal/engine"
)

// project is a folder with all that a destroy needs: the stack file, the state and its passphrase.
type project string

func (p project) path(names ...string) string {
	return filepath.Join(append([]string{string(p)}, names...)...)
}

// options keep the caller's Azure login, and replace whatever leads to a backend or stack of theirs.
func (p project) options(base deploy.Options) deploy.Options {
	backend := url.URL{Scheme: "file", Path: filepath.ToSlash(string(p))}
	base.Dir, base.Stack = string(p), ""
	base.Env = slices.DeleteFunc(slices.Clone(base.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "PULUMI_CONFIG_PASSPHRASE" || name == "PULUMI_STACK" || strings.HasPrefix(name, "PULUMI_OPTION_")
	})
	base.Env = append(base.Env,
		"PULUMI_BACKEND_URL="+backend.String(),
		"PULUMI_CONFIG_PASSPHRASE_FILE="+p.path("passphrase"))
	return base
}

// markStarted comes before the first write to Azure. Until then the folder is of no value.
func (p project) markStarted(subject string) error {
	return os.WriteFile(p.path("started"), []byte(subject), 0o600)
}

// started returns what an earlier run set out to create, or "" if none got that far.
func (p project) started() (string, error) {
	subject, err := os.ReadFile(p.path("started"))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return string(subject), err
}

// create writes a stack with a random name, so that its resource group is nobody else's.
func (p project) create(ctx context.Context, location string) error {
	if err := errors.Join(p.remove(), os.Mkdir(string(p), 0o700)); err != nil {
		return err
	}
	name := "azkube-test-" + strings.ToLower(rand.Text()[:6])
	var complaint strings.Builder
	command := cli.Process{Args: []string{"init", "-C", string(p), "-s", name}, Stdout: io.Discard, Stderr: &complaint}
	if cli.Main(ctx, command) != 0 {
		return fmt.Errorf("writing the project: %s", &complaint)
	}
	written, err := engine.FindProject(string(p))
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(written.StackFile(name), []byte(StackFile(location)), 0o600),
		os.WriteFile(p.path("passphrase"), []byte(rand.Text()), 0o600))
}

func (p project) remove() error { return os.RemoveAll(string(p)) }
