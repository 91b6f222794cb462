package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/azkube/azkube/automation/internal/deploy"
	"github.com/azkube/azkube/automation/internal/engine"
	"github.com/azkube/azkube/automation/simulator"
)

func (a *app) simulatorFailCommand() *cobra.Command {
	var times int
	var clearing bool
	command := &cobra.Command{
		Use: "fail [NAME]", Short: "Make the next write to a simulated resource fail", Args: cobra.MaximumNArgs(1),
		Long: `Make the next write fail of a simulated resource whose name contains NAME. The resource need not
exist yet, and may be a gate, such as settle or 1-member. Without NAME, list what is pending.`,
		Example: `  azkube simulator fail -s prod settle && azkube up -s prod --simulate --yes
  azkube simulator fail -s prod prod-rg --times 2
  azkube simulator fail -s prod --clear`,
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		name := strings.TrimSpace(strings.Join(args, ""))
		switch {
		case name == "" && (len(args) > 0 || command.Flags().Changed("times")):
			return engine.Invalidf("give a part of the name of the resource whose write shall fail")
		case strings.Contains(name, "/"):
			return engine.Invalidf("%s: give a part of the resource's name, not its id", name)
		case times < 1:
			return engine.Invalidf("--times %d: choose 1 or more, or --clear", times)
		}
		return deploy.ChangeSimulator(a.options, func(cloud *simulator.Azure) (err error) {
			switch {
			case clearing && name == "":
				err = cloud.ClearFailures()
			case clearing:
				err = cloud.SetFailure(simulator.Failure{Name: name})
			case name != "":
				err = a.addFailure(cloud, simulator.Failure{Name: name, Times: times})
			}
			if err != nil {
				return err
			}
			return a.listFailures(cloud)
		})
	}
	command.Flags().IntVar(&times, "times", 1, "fail this many writes")
	command.Flags().BoolVar(&clearing, "clear", false, "drop the pending failure of NAME, or all of them")
	command.MarkFlagsMutuallyExclusive("times", "clear")
	return command
}

func (a *app) addFailure(cloud *simulator.Azure, failure simulator.Failure) error {
	exact, similar, err := cloud.Find(failure.Name)
	if err != nil {
		return err
	}
	if exact == nil && similar == nil {
		fmt.Fprintf(a.Stderr, "No simulated resource has %q in its name yet; the failure waits for one.\n", failure.Name)
	}
	return cloud.SetFailure(failure)
}

func (a *app) listFailures(cloud *simulator.Azure) error {
	pending, err := cloud.Failures()
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, failure := range pending {
		writes := "write"
		if failure.Times > 1 {
			writes = fmt.Sprint(failure.Times, " writes")
		}
		fmt.Fprintf(&text, "The next %s to a resource whose name contains %q will fail.\n", writes, failure.Name)
	}
	if len(pending) == 0 {
		text.WriteString("No failure is pending.\n")
	}
	return a.emit(struct {
		Pending []simulator.Failure `json:"pending"`
	}{pending}, "%s", &text)
}

func (a *app) simulatorDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete NAME", Short: "Delete a simulated resource, as a colleague in the portal would", Args: cobra.ExactArgs(1),
		Long: `Delete a simulated resource, and leave the stack's state as it is. NAME is its whole name, its id,
or the name of a scale set's instance. What Azure would refuse to delete stays.`,
		Example: `  azkube simulator delete -s prod prod-general-000001 && azkube drift -s prod --simulate`,
		RunE: func(command *cobra.Command, args []string) error {
			return deploy.ChangeSimulator(a.options, func(cloud *simulator.Azure) error {
				return a.deleteSimulated(command.Context(), cloud, strings.TrimSpace(args[0]))
			})
		},
	}
}

func (a *app) deleteSimulated(ctx context.Context, cloud *simulator.Azure, name string) error {
	found, err := findSimulated(cloud, name)
	if err != nil {
		return err
	}
	described := engine.Step{Type: found.Type, Name: found.Name}.Resource()
	if err := cloud.Delete(ctx, found.ID); err != nil {
		return fmt.Errorf("deleting %s: %w", described, err)
	}
	return a.emit(struct {
		Deleted string `json:"deleted"`
	}{found.ID}, "Deleted the simulated %s.\n", described)
}

// findSimulated returns the one resource with this name or id.
func findSimulated(cloud *simulator.Azure, name string) (simulator.Resource, error) {
	exact, candidates, err := cloud.Find(name)
	if err == nil && exact == nil && candidates == nil {
		// Every name contains the empty one.
		_, candidates, err = cloud.Find("")
	}
	switch {
	case err != nil:
	case len(exact) == 1:
		return exact[0], nil
	case len(exact) > 1:
		ids := listCandidates(exact, func(resource simulator.Resource) string { return resource.ID })
		err = engine.Invalidf("several simulated resources are named %q; give the id of one:%s", name, ids)
	case candidates == nil:
		err = engine.Invalidf("there is no %q: the simulated Azure is empty until `azkube up --simulate` has run", name)
	default:
		names := listCandidates(candidates, func(resource simulator.Resource) string {
			return engine.Step{Type: resource.Type, Name: resource.Name}.Resource()
		})
		err = engine.Invalidf("no simulated resource is named %q; give the whole name of one:%s", name, names)
	}
	return simulator.Resource{}, err
}

func listCandidates(resources []simulator.Resource, describe func(simulator.Resource) string) string {
	const most = 50
	var lines strings.Builder
	for _, resource := range resources[:min(len(resources), most)] {
		lines.WriteString("\n  " + describe(resource))
	}
	if len(resources) > most {
		fmt.Fprintf(&lines, "\n  and %d more; see `azkube simulator show`", len(resources)-most)
	}
	return lines.String()
}
