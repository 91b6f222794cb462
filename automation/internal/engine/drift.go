package engine

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// drift is what a refresh found changed in Azure.
type drift struct {
	deleted bool
	paths   []string
}

func newDrift(refresh apitype.StepEventMetadata) drift {
	return drift{refresh.New == nil, newStep(refresh).Properties}
}

// causes reports whether a step undoes the drift. A refresh also finds what Azure fills in by itself
// and what Kubernetes owns, which an update leaves alone.
func (d drift) causes(step Step) bool {
	return d.deleted || slices.ContainsFunc(step.Properties, func(changed string) bool {
		return slices.ContainsFunc(d.paths, func(found string) bool { return within(found, changed) || within(changed, found) })
	})
}

// within reports whether a property's path is another, or lies below it.
func within(path, outer string) bool {
	rest, below := strings.CutPrefix(path, outer)
	return below && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
