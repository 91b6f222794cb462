package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/azkube/azkube/automation/internal/deploy"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/automation/simulator"
)

func (a *app) simulatorCommand() *cobra.Command {
	show := &cobra.Command{
		Use: "show", Short: "List the simulated resources", Args: cobra.NoArgs, Example: "  azkube simulator show -s prod --json",
		RunE: func(*cobra.Command, []string) error {
			return listSimulated(a, (*simulator.Azure).Resources, func(resource simulator.Resource) string {
				return engine.Step{Type: resource.Type}.Kind() + "\t" + resource.Name
			})
		},
	}
	log := &cobra.Command{
		Use: "log", Short: "List every write to the simulated Azure, in order", Args: cobra.NoArgs, Example: "  azkube simulator log -s prod",
		RunE: func(*cobra.Command, []string) error {
			return listSimulated(a, (*simulator.Azure).Log, func(write simulator.Write) string {
				return fmt.Sprintf("%s\t%s\t%s\t%.3f s\t%s", write.Op, engine.Step{Type: write.Type}.Kind(), write.Name, write.EndedAt-write.StartedAt, write.Error)
			})
		},
	}
	serve := &cobra.Command{
		Use: "serve", Short: "Let the plain pulumi CLI use the simulator, until interrupted", Args: cobra.NoArgs,
		Example: `  azkube simulator serve -s prod > env.sh    # then, in another shell:
  . ./env.sh && pulumi up -s prod`,
		PreRun: func(*cobra.Command, []string) { a.options.Simulate = true },
		RunE:   a.withStack(a.serve),
	}
	return group("simulator", "Look into, break or serve the simulated Azure",
		show, log, a.simulatorFailCommand(), a.simulatorDeleteCommand(), serve)
}

func listSimulated[T any](a *app, read func(*simulator.Azure) ([]T, error), row func(T) string) error {
	items, err := deploy.ReadSimulators(a.options, read)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(items)
	}
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	for _, item := range items {
		fmt.Fprintln(table, strings.TrimSuffix(row(item), "\t"))
	}
	return table.Flush()
}

func (a *app) serve(ctx context.Context, stack *deploy.Stack, _ []string) error {
	env, err := stack.ServeEnv(ctx)
	if err != nil {
		return err
	}
	var exports strings.Builder
	variables := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
		fmt.Fprintf(&exports, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	if a.json {
		err = a.printJSON(variables)
	} else {
		_, err = fmt.Fprint(a.Stdout, exports.String())
	}
	if err == nil {
		stack.Logf("Serving until interrupted.")
		stack.Serve(ctx)
	}
	return err
}
