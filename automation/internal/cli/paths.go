package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/azkube/azkube/automation/internal/engine"
)

// expandPaths expands ~ in each flag whose help calls its value a `file` or a `folder`. A shell leaves
// it alone in --output=~/x and between quotes.
func (a *app) expandPaths(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if kind, _ := pflag.UnquoteUsage(flag); kind != "file" && kind != "folder" {
			return
		}
		path, failed := a.expandHome(flag.Value.String())
		if failed == nil {
			failed = flag.Value.Set(path)
		}
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("--%s %s: %w", flag.Name, flag.Value, failed))
		}
	})
	return err
}

func (a *app) expandHome(path string) (string, error) {
	rest, inHome := strings.CutPrefix(path, "~")
	if !inHome {
		return path, nil
	}
	if rest != "" && !os.IsPathSeparator(rest[0]) {
		return "", fmt.Errorf("only ~ and ~/ are expanded: give the full path, or ./%s for a name that starts so", path)
	}
	if home := engine.Getenv(a.options.Env, "HOME"); home != "" {
		return filepath.Join(home, rest), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: give the full path", err)
	}
	return filepath.Join(home, rest), nil
}
