package spec

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Source is a stack's effective configuration before it is decoded.
type Source struct {
	Stack string
	// Dir is the folder of Pulumi.yaml, where relative paths start.
	Dir string
	// Values are what the engine hands to a program: text, or JSON for a list or a map.
	Values map[string]string
	// Text is the stack file, if there is one, and Shared is Pulumi.yaml. They show what the engine
	// hides or rewrites.
	Text, Shared Text
	// Unresolved names the stack's environments, if Values lack what they set.
	Unresolved []string
	// Imported lists the keys of Values to which an environment has added.
	Imported []string
}

// Origin names the file that sets a path such as azkube:masters.count, or gives FromEnvironment. It is
// empty if neither can have.
func (s Source) Origin(path string) string {
	switch {
	case s.Text.has(path):
		return s.Text.Path
	case slices.ContainsFunc(s.Imported, func(key string) bool { return within(path, key) }):
		return FromEnvironment
	case s.shares(path):
		return s.Shared.Path
	}
	return ""
}

// shares reports whether Pulumi.yaml sets a path under a key that the stack file leaves alone.
func (s Source) shares(path string) bool {
	return s.Shared.has(path) && slices.ContainsFunc(s.Shared.entries, func(shared configKey) bool {
		return (within(path, shared.path) || within(shared.path, path)) && !s.Text.has(shared.path)
	})
}

// Locate gives each problem the file and line that set its key, or the nearest key above it.
func (s Source) Locate(problems Problems) Problems {
	for i := range problems {
		problem := &problems[i]
		for path := problem.Path; path != "" && problem.File == ""; path = parent(path) {
			if s.Text.has(path) {
				s.Text.locate(problem, path)
			} else if s.shares(path) {
				s.Shared.locate(problem, path)
			}
		}
	}
	return problems
}

// UnresolvedWarning names the environments whose settings are missing, if there are any.
func (s Source) UnresolvedWarning() Problems {
	if len(s.Unresolved) == 0 {
		return nil
	}
	return s.Locate(Problems{{Path: environmentKey, Value: strings.Join(s.Unresolved, ", "), Warning: true,
		Remedy: "only the stack's real backend can open these, so what they set is left out here"}})
}

// droppedWarnings name the shared settings that are lost: Pulumi takes a key whole from one file.
func (s Source) droppedWarnings() (problems Problems) {
	const mostNamed = 10
	for _, shared := range s.Shared.entries {
		if !strings.HasPrefix(shared.path, namespace) || !s.Text.has(shared.path) {
			continue
		}
		dropped, remedy := s.droppedKeys(shared.path, shared.value), "repeat them here, or give each a key of its own there"
		if shared.value.Kind == yaml.SequenceNode {
			dropped, remedy = s.droppedItems(shared), "repeat them here"
		}
		if len(dropped) > mostNamed {
			dropped = append(dropped[:mostNamed], fmt.Sprintf("%d more", len(dropped)-mostNamed))
		}
		if len(dropped) > 0 {
			problems = append(problems, Problem{Path: shared.path, Warning: true, Remedy: fmt.Sprintf(
				"replaces the whole value in the project's file, which drops %s: to keep them, %s",
				strings.Join(dropped, ", "), remedy)})
		}
	}
	return problems
}

func (s Source) droppedKeys(path string, shared *yaml.Node) (dropped []string) {
	for _, pair := range pairsOf(shared) {
		if below := Join(path, pair.key.Value); s.Text.has(below) {
			dropped = append(dropped, s.droppedKeys(below, pair.value)...)
		} else {
			dropped = append(dropped, below)
		}
	}
	return dropped
}

func (s Source) droppedItems(shared configKey) (dropped []string) {
	own := s.Text.places[shared.path].value
	kept := map[string]bool{own.Value: true}
	for _, item := range own.Content {
		kept[follow(item).Value] = true
	}
	for _, item := range shared.value.Content {
		if item = follow(item); item.Value != "" && !kept[item.Value] {
			dropped = append(dropped, fmt.Sprintf("%q", item.Value))
		}
	}
	return dropped
}

// Join extends a path as `pulumi config set --path` spells it.
func Join(path, key string) string {
	if key == "" || strings.ContainsAny(key, `.[]" `) {
		return fmt.Sprintf("%s[%q]", path, key)
	}
	return path + "." + key
}

// parent shortens a path. Inside a quoted key it gives text that is no path, which a caller just passes.
func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }
