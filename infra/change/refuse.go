package change

import (
	"maps"
	"slices"
	"strconv"

	"github.com/azkube/azkube/infra/spec"
)

// Consent is what the user, or the wrapper, has allowed for one update.
type Consent struct {
	// Replace is the name of the one master to replace.
	Replace string
	// Unfinished says that the last update failed.
	Unfinished bool
	// Drained says that a shrinking scale set's instances are drained and deleted beforehand.
	Drained bool
	// Undrained is allowUndrainedRemoval.
	Undrained bool
	// BeforeRemoval is what users of a distribution without gates run before a node goes.
	BeforeRemoval string
}

// Check refuses the changes from one record to the next that would break or endanger the cluster,
// and warns of those that do less than users might expect.
func Check(last, next Record, consent Consent) spec.Problems {
	var problems spec.Problems
	if next.Managed {
		checkUpgrade(&problems, last, next, consent)
	} else {
		checkExternalMasters(&problems, last, next, consent)
	}
	if last.MasterScaleSet != nil && next.MasterScaleSet != nil {
		checkPool(&problems, "masters", *last.MasterScaleSet, *next.MasterScaleSet, false, consent)
	}
	for _, name := range slices.Sorted(maps.Keys(last.Pools)) {
		if pool, kept := next.Pools[name]; kept {
			checkPool(&problems, "pools."+name, last.Pools[name], pool, next.Managed, consent)
		} else if !next.Managed {
			problems.Warn("pools."+name, "", "its machines are deleted as they are. %s", consent.BeforeRemoval)
		}
	}
	if last.ImportedVHD != "" && next.ImportedVHD != "" && last.ImportedVHD != next.ImportedVHD {
		problems.Add("openshift.vhdUrl", "", "a disk is imported once: set it back, and give newer machines an image")
	}
	if last.SSHKeys != next.SSHKeys {
		problems.Warn("ssh.publicKeys", "", "only machines made from now on get these keys; running ones keep "+
			"the old keys. Raise a generation to replace them")
	}
	return problems
}

func checkUpgrade(problems *spec.Problems, last, next Record, consent Consent) {
	from, to := last.KubernetesVersion, next.KubernetesVersion
	// A master that dies amid an upgrade could otherwise never be replaced: the gates refuse to go back.
	replacing := consent.Replace != "" && !consent.Unfinished
	switch {
	case from == to:
	case to.Compare(from) < 0:
		problems.Add("kubernetesVersion", to.String(), "the cluster runs %s and cannot be downgraded: set it back", from)
	case to.Major != from.Major || to.Minor > from.Minor+1:
		problems.Add("kubernetesVersion", to.String(), "the cluster runs %s and cannot skip a minor: upgrade to %d.%d first",
			from, from.Major, from.Minor+1)
	case replacing || len(last.Masters) != len(next.Masters) || len(reshaped(last, next)) > 0:
		problems.Add("kubernetesVersion", to.String(), "an upgrade cannot go with a change of the masters' "+
			"machines: apply one, then the other")
	}
}

// reshaped lists the masters of whose slots the configuration now asks something else.
func reshaped(last, next Record) (names []string) {
	for slot := range min(len(last.Masters), len(next.Masters)) {
		if last.Masters[slot].Shape != next.Masters[slot].Shape {
			names = append(names, last.Masters[slot].Name)
		}
	}
	return names
}

func checkExternalMasters(problems *spec.Problems, last, next Record, consent Consent) {
	if outdated := reshaped(last, next); len(outdated) > 0 && consent.Replace == "" {
		problems.Add("masters", "", "this change needs new machines, and azkube cannot join them to this distribution. "+
			"Replace one master per update: `azkube replace %[1]s`, or set masters.replace to %[1]s. %[2]s",
			outdated[0], consent.BeforeRemoval)
	}
	if len(next.Masters) >= len(last.Masters) {
		return
	}
	count := strconv.Itoa(len(next.Masters))
	switch {
	case consent.Replace != "":
		problems.Add("masters.count", count, "masters cannot be removed while one is replaced: apply one, then the other")
	case !consent.Undrained:
		problems.Add("masters.count", count, "this would delete live etcd members. %s Then set allowUndrainedRemoval",
			consent.BeforeRemoval)
	}
}

func checkPool(problems *spec.Problems, path string, last, next Pool, managed bool, consent Consent) {
	const newPool = "add a pool under another name, then remove this one"
	if last.Kind != next.Kind {
		problems.Add(path+".kind", next.Kind, "a pool keeps its kind: %s", newPool)
		return
	}
	for _, key := range last.Fixed.differing(next.Fixed) {
		problems.Add(path+"."+key, next.Fixed[key], "Azure cannot change this from %s in a scale set: set it back, or %s",
			last.Fixed[key], newPool)
	}
	if !managed && next.Kind == spec.VMs && last.Revision != next.Revision && min(last.Count, next.Count) > 0 {
		problems.Add(path, "", "this change would replace every machine of the pool at once: %s", newPool)
	}
	count := strconv.Itoa(next.Count)
	switch {
	case !Shrinks(last, next):
	case next.Kind == spec.VMs:
		if !managed {
			problems.Warn(path+".count", count, "the last machines are deleted as they are. %s", consent.BeforeRemoval)
		}
	case consent.Undrained || managed && consent.Drained:
	case managed:
		problems.Add(path+".count", count, "plain pulumi cannot choose or drain the instances that go: run `azkube up`, "+
			"or set allowUndrainedRemoval")
	default:
		problems.Add(path+".count", count, "Azure would choose the instances that go. %s Then set allowUndrainedRemoval",
			consent.BeforeRemoval)
	}
}

// Shrinks reports whether the configuration asks for fewer nodes. Nothing else takes a node away.
func Shrinks(last, next Pool) bool {
	return !next.Autoscales && !last.Autoscales && next.Count < last.Count
}
