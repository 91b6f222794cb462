package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/azkube/azkube/automation/internal/deploy"
)

func (a *app) destroyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "destroy", Short: "Delete the cluster, and nothing that it borrowed", Args: cobra.NoArgs,
		Example: "  azkube destroy -s dev",
		RunE: a.operation("destroy", a.mayAsk, a.showOutcome, func(ctx context.Context, stack *deploy.Stack, _ []string) (deploy.Result, error) {
			return stack.Destroy(ctx, a.confirm(ctx, fmt.Sprintf("Destroy stack %s? This cannot be undone.", stack.Name)))
		}),
	}
}
