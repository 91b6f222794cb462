package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/azkube/azkube/automation/internal/deploy"
	"github.com/azkube/azkube/infra/spec"
)

func (a *app) destroyCommand() *cobra.Command {
	var options deploy.DestroyOptions
	opened := false
	destroy := a.operation("destroy", a.mayAsk, a.showOutcome,
		func(ctx context.Context, stack *deploy.Stack, _ []string) (deploy.Result, error) {
			opened = true
			options.Confirm = a.confirm(ctx, fmt.Sprintf("Destroy stack %s? This cannot be undone.", stack.Name))
			return stack.Destroy(ctx, options)
		})
	command := &cobra.Command{
		Use: "destroy", Short: "Delete the cluster, and leave the existing resources that it uses", Args: cobra.NoArgs,
		Long: `Delete the cluster, and leave the existing resources that it uses. It refuses a protected stack, and a
configuration that cannot be read, since that may hide azkube:protect. After a failure, run it again.`,
		Example: "  azkube destroy -s dev",
		RunE: func(command *cobra.Command, args []string) error {
			err := destroy(command, args)
			if _, unreadable := errors.AsType[*spec.InvalidError](err); unreadable && !opened {
				return fmt.Errorf("%w\n%s", err, unparsedRemedy)
			}
			return err
		},
	}
	command.Flags().BoolVar(&options.IgnoreConfigErrors, "ignore-config-errors", false,
		"go on though some settings cannot be read; a stack that an update has protected stays so")
	return command
}

// The engine reads the file too, so no flag gets past one that is no YAML.
const unparsedRemedy = "To destroy the stack, correct the file or cut it down: " +
	"a destroy needs only its secrets settings and its azure-native: keys"
