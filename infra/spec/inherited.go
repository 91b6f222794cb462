package spec

import (
	"slices"
	"strings"
)

// Inherited reports whether the value at a path such as masters.osDisk.sizeGb came from machineDefaults.
func (c *Cluster) Inherited(path string) bool { return c.inherited[path] != "" }

// AsWritten moves the problems of inherited values to the paths that the user wrote, and reports each once.
func (c *Cluster) AsWritten(problems Problems) (moved Problems) {
	heirs := map[Problem][]string{}
	for _, problem := range problems {
		path := strings.TrimPrefix(problem.Path, "azkube:")
		if !c.Inherited(path) {
			moved = append(moved, problem)
			continue
		}
		problem.Path = "azkube:" + c.inherited[path]
		if !slices.Contains(moved, problem) {
			moved = append(moved, problem)
		}
		heirs[problem] = append(heirs[problem], path)
	}
	for i, problem := range moved {
		if paths := heirs[problem]; paths != nil {
			moved[i].Remedy += " (inherited as " + strings.Join(paths, ", ") + ")"
		}
	}
	return moved
}
