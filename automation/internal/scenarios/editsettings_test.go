package scenarios

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/azkube/azkube/internal/run"
)

// mostInstances is the autoscaled pool's maximum.
const mostInstances = 6

// settings is the part of a configuration that the random edits change.
type settings struct {
	masters, generation, cpus, patch, admin int
	replace                                 string
	// workers are single VMs, and instances a scale set's. At -1 there is no such pool.
	workers, workerGeneration     int
	instances, instanceGeneration int
	autoscales                    bool
	// shared puts the pools into Pulumi.yaml.
	shared bool
}

// yaml gives the stack file's settings, and what to append to Pulumi.yaml.
func (s settings) yaml() (own, shared string) {
	var pools []string
	if s.workers >= 0 {
		pools = append(pools, fmt.Sprintf("db: {kind: vms, count: %d, generation: %d}", s.workers, s.workerGeneration))
	}
	if s.instances >= 0 {
		size := fmt.Sprintf("count: %d", s.instances)
		if s.autoscales {
			size = fmt.Sprintf("autoscaling: {min: %d, max: %d}", s.instances, mostInstances)
		}
		pools = append(pools, fmt.Sprintf("web: {%s, generation: %d}", size, s.instanceGeneration))
	}
	allPools := "{" + strings.Join(pools, ", ") + "}"
	own = fmt.Sprintf("masters: {count: %d, generation: %d, vmSize: Standard_D%ds_v5, replace: '%s'}\n", s.masters, s.generation, s.cpus, s.replace)
	own += fmt.Sprintf("kubernetesVersion: 1.36.%d\nadmins: [user%d]\n", s.patch, s.admin)
	if s.shared {
		return own, "config:\n  azkube:pools:\n    value: " + allPools + "\n"
	}
	return own + "pools: " + allPools, ""
}

func (s settings) edited(random *rand.Rand, masters []run.Node) settings {
	if random.IntN(4) == 0 {
		s.shared = !s.shared
	}
	switch random.IntN(14) {
	case 0:
		s.generation = 1 - s.generation
	case 1:
		s.cpus = 6 - s.cpus
	case 2, 3:
		others := slices.DeleteFunc([]int{1, 1, 3, 3, 5}, func(count int) bool { return count == s.masters })
		s.masters, s.replace = others[random.IntN(len(others))], ""
	case 4:
		s.workers = (s.workers+2+random.IntN(3))%4 - 1
	case 5:
		s.workerGeneration = 1 - s.workerGeneration
	case 6:
		s.patch++
	case 7:
		s.admin++
	case 8:
		s.replace = masters[random.IntN(min(len(masters), s.masters))].Name
	case 9, 10, 11:
		s.instances = (s.instances+2+random.IntN(5))%6 - 1
	case 12:
		s.instanceGeneration = 1 - s.instanceGeneration
	case 13:
		s.autoscales = !s.autoscales
	}
	return s
}
