package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStepIsDriftOnlyIfItUndoesWhatARefreshFound(t *testing.T) {
	for name, test := range map[string]struct {
		found   drift
		changed string
		want    bool
	}{
		"nothing was found":          {drift{}, "tags", false},
		"Azure filled something in":  {drift{paths: []string{"subnets"}}, "tags", false},
		"another tag":                {drift{paths: []string{"tags.team"}}, "tags.teams", false},
		"the same tag":               {drift{paths: []string{"tags.team"}}, "tags.team", true},
		"all tags":                   {drift{paths: []string{"tags"}}, "tags.team", true},
		"an item of the list":        {drift{paths: []string{"probes[0].port"}}, "probes", true},
		"the resource has gone away": {drift{deleted: true}, "", true},
	} {
		assert.Equal(t, test.want, test.found.causes(Step{Properties: []string{test.changed}}), name)
	}
}
