// Package stackfile reads a stack's configuration as the engine does, and as it was typed.
package stackfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/azkube/azkube/infra/spec"
)

// Project is a Pulumi.yaml as it was when it was read.
type Project struct {
	Path     string
	Settings *workspace.Project
	text     spec.Text
}

// ReadProject checks the file's text before Pulumi's loader sees it.
func ReadProject(path string) (Project, error) {
	project := Project{Path: path}
	content, err := read(path)
	if err != nil {
		return project, invalid(path, err)
	}
	if project.text, err = spec.ParseProjectText(path, content); err != nil {
		return project, err
	}
	// JSON is YAML too.
	if project.Settings, err = workspace.LoadProjectBytes(content, path, encoding.YAML); err != nil {
		return project, explain(spec.Source{Shared: project.text}, path, err)
	}
	return project, nil
}

// StackPath is where the engine looks for a stack's file.
func (p Project) StackPath(stack string) string {
	return workspace.ProjectStackPath(p.Path, p.Settings, tokens.QName(stack))
}

// Stack is a stack's file, and the effective configuration that it gives in its project.
type Stack struct {
	File *workspace.ProjectStack
	// Source lacks what imported environments set, and names them.
	Source spec.Source
}

// ReadStack reads the stack file at a path. It needs no passphrase.
func (p Project) ReadStack(stack, path string) (Stack, error) {
	content, err := read(path)
	if err != nil {
		return Stack{}, invalid(path, err)
	}
	return p.parseStack(stack, path, content)
}

// Parse reads a stack file that is not written yet, for a new project in dir.
func Parse(dir, stack string, content []byte) (spec.Source, error) {
	project := Project{Path: filepath.Join(dir, "Pulumi.yaml"), Settings: &workspace.Project{Name: "azkube"}}
	parsed, err := project.parseStack(stack, "the stack file", content)
	// Nobody could look up a line.
	parsed.Source.Text.Path = ""
	return parsed.Source, err
}

func (p Project) parseStack(stack, path string, content []byte) (parsed Stack, err error) {
	source := spec.Source{Stack: stack, Dir: filepath.Dir(p.Path), Shared: p.text}
	if source.Text, err = spec.ParseText(path, p.Settings.Name.String(), content); err != nil {
		return parsed, err
	}
	file, err := workspace.LoadProjectStackBytes(nil, p.Settings, content, path, encoding.YAML)
	if err != nil {
		return parsed, explain(source, path, err)
	}
	source.Unresolved = imports(file)
	if source.Values, err = effective(p.Settings, file); err != nil {
		return parsed, explain(source, p.Path, err)
	}
	return Stack{File: file, Source: source}, nil
}

// imports lists a stack's environments.
func imports(file *workspace.ProjectStack) []string {
	names := file.Environment.Imports()
	// Pulumi's word for values that the file itself holds.
	if last := len(names) - 1; last >= 0 && names[last] == "yaml" {
		names[last] = "its own values"
	}
	return names
}

// ForProgram joins the values that the engine passed to the project's file, and to the stack's if it has one.
func ForProgram(dir, stack string, values map[string]string) (spec.Source, error) {
	source := spec.Source{Stack: stack, Dir: dir, Values: values}
	projectPath, err := workspace.DetectProjectPathFrom(dir)
	if err != nil {
		return source, err
	}
	project, err := ReadProject(projectPath)
	if err != nil {
		return source, err
	}
	source.Shared = project.text
	path := project.StackPath(stack)
	content, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return source, nil
	} else if err != nil {
		return source, invalid(path, err)
	}
	source.Text, err = spec.ParseText(path, project.Settings.Name.String(), content)
	return source, err
}

// read stops just past the limit, which the parser then reports.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, spec.MaxFileBytes+1))
}

// explain puts the text's own problems before Pulumi's error, which seldom says where or why.
func explain(source spec.Source, path string, err error) error {
	_, problems := spec.Decode(source)
	return &spec.InvalidError{Problems: append(problems.Errors(), spec.Problem{Path: path, Remedy: err.Error()})}
}

func invalid(path string, err error) error {
	return &spec.InvalidError{Problems: spec.Problems{{Path: path, Remedy: err.Error()}}}
}
