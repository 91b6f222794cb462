package convert

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/azkube/azkube/infra/catalog"
	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/spec"
	"github.com/azkube/azkube/internal/stackfile"
)

// A refusal can uncover another, but no chain of them is this long.
const maxPasses = 8

// dropInvalid runs azkube's own validation, and leaves behind each setting that it refuses.
func (c *conversion) dropInvalid() error {
	dir := c.dir
	if c.InstallConfig != "" {
		var err error
		if dir, err = os.MkdirTemp("", "azkube-convert-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		path := filepath.Join(dir, c.InstallConfigPath)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(c.InstallConfig), 0o600)); err != nil {
			return err
		}
	}
	for pass := 1; ; pass++ {
		err := c.validate(dir)
		invalid, isInvalid := errors.AsType[*spec.InvalidError](err)
		if !isInvalid {
			return err
		}
		progress := false
		for i, problem := range invalid.Problems {
			problem.Remedy = strings.ReplaceAll(problem.Remedy, dir+string(filepath.Separator), "")
			progress = c.drop(problem) || progress
			// A value may be a secret in the wrong place.
			invalid.Problems[i] = spec.Problem{Path: strings.TrimPrefix(problem.Path, dir+string(filepath.Separator)), Remedy: problem.Remedy}
		}
		if !progress || pass == maxPasses {
			return fmt.Errorf("describes a cluster that azkube cannot make:\n%s", c.explain(invalid.Problems))
		}
		c.keys.prune(c.keys.root)
	}
}

func (c *conversion) validate(dir string) error {
	text, err := c.keys.render()
	if err != nil {
		return err
	}
	source, err := stackfile.Parse(dir, c.stack, []byte(text))
	if err == nil {
		_, err = catalog.Load(source, distro.History{Now: c.now, Simulated: true}, nil)
	}
	return err
}

// explain adds what was left behind, since a key may be missing for that very reason.
func (c *conversion) explain(problems spec.Problems) string {
	lines := []string{problems.String()}
	for _, note := range c.Notes {
		if !note.Changed {
			lines = append(lines, "  "+note.String())
		}
	}
	return strings.Join(lines, "\n")
}

// drop takes out the keys that a problem is about, and reports whether there were any.
func (c *conversion) drop(problem spec.Problem) bool {
	culprit := c.keys.byPath[problem.Path]
	switch {
	case problem.Path == spec.LocationKey:
		return false
	// Without a key there is no use for a way in.
	case culprit == nil && problem.Path == "azkube:ssh.publicKeys" && c.keys.byPath["azkube:ssh.access"] != nil:
		c.keys.at("ssh.access").dropped, c.keys.at("ssh.allowedCidrs").dropped = true, true
		c.changed("azkube:ssh.access", "SSH is closed, as no public key could be carried: add one, and open it")
		return true
	// A range that azkube derived does not fit beside those that were carried.
	case culprit == nil && strings.HasPrefix(problem.Path, "azkube:network."):
		culprit = c.keys.byPath["azkube:network"]
	case culprit != nil && culprit.isList && problem.Value != "":
		if i := slices.IndexFunc(culprit.children, func(item *key) bool { return !item.dropped && item.value != nil && item.value.Value == problem.Value }); i >= 0 {
			culprit = culprit.children[i]
		}
	}
	if culprit != nil {
		c.dropKey(culprit, problem)
	}
	return culprit != nil
}

func (c *conversion) dropKey(dropped *key, problem spec.Problem) {
	if dropped.dropped {
		return
	}
	dropped.dropped = true
	for _, child := range dropped.children {
		c.dropKey(child, problem)
	}
	if dropped.from != nil {
		c.leave(dropped.from, problem.Path+": "+problem.Remedy)
	} else if dropped.value != nil {
		c.Notes = append(c.Notes, Note{Setting: dropped.path, Reason: problem.Remedy})
	}
}
