package spec

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Problem is one thing wrong with a configuration.
type Problem struct {
	// Path is the key as `pulumi config set --path` takes it, or a file's name.
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
	// Remedy says what is wrong and what to do.
	Remedy string `json:"remedy"`
	// Warning marks a problem that does not stop a run.
	Warning bool `json:"warning,omitempty"`
	// File and Line say where the key is set, if a file sets it.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Problem) String() string {
	const longest = 200
	shorten := func(text string) string {
		if len(text) <= longest {
			return text
		}
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	text := p.Path + ": " + p.Remedy
	if p.Value != "" {
		text = fmt.Sprintf("%s: %q: %s", p.Path, shorten(p.Value), p.Remedy)
	}
	if p.File == "" {
		return text
	}
	return fmt.Sprintf("%s (%s, line %d)", text, filepath.Base(p.File), p.Line)
}

// Problems collects everything that is wrong, so that one run reports it all.
type Problems []Problem

// Add records an error at a path below azkube:, such as masters.count.
func (p *Problems) Add(path, value, remedy string, args ...any) {
	*p = append(*p, Problem{Path: "azkube:" + path, Value: value, Remedy: fmt.Sprintf(remedy, args...)})
}

// Warn is Add for a problem that does not stop a run.
func (p *Problems) Warn(path, value, remedy string, args ...any) {
	p.Add(path, value, remedy, args...)
	(*p)[len(*p)-1].Warning = true
}

// Merge adds the problems of the paths that have no error yet, and none twice.
func (p Problems) Merge(more Problems) Problems {
	refused, said := map[string]bool{}, map[[2]string]bool{}
	for _, problem := range p {
		refused[problem.Path] = refused[problem.Path] || !problem.Warning
		said[[2]string{problem.Path, problem.Remedy}] = true
	}
	return append(p, slices.DeleteFunc(more, func(problem Problem) bool {
		return refused[problem.Path] || said[[2]string{problem.Path, problem.Remedy}]
	})...)
}

// Errors leaves out the warnings.
func (p Problems) Errors() Problems {
	return slices.DeleteFunc(slices.Clone(p), func(problem Problem) bool { return problem.Warning })
}

// Warnings leaves out the errors.
func (p Problems) Warnings() Problems {
	return slices.DeleteFunc(slices.Clone(p), func(problem Problem) bool { return !problem.Warning })
}

// String lists the problems, one to a line.
func (p Problems) String() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = "  " + problem.String()
	}
	return strings.Join(lines, "\n")
}

// InvalidError reports a configuration that cannot work.
type InvalidError struct{ Problems Problems }

func (e *InvalidError) Error() string { return "invalid configuration:\n" + e.Problems.String() }

// UnsafeError reports a change that the running cluster cannot take.
type UnsafeError struct{ Problems Problems }

func (e *UnsafeError) Error() string { return "refused as unsafe:\n" + e.Problems.String() }
