// Package inventory holds the distributions that azkube leaves to an installer run over SSH:
// kubespray, and none for any other. They get machines and an Ansible inventory.
package inventory

import (
	"net/netip"

	"github.com/azkube/azkube/infra/distro"
	"github.com/azkube/azkube/infra/distro/internal/nodeprep"
	"github.com/azkube/azkube/infra/names"
	"github.com/azkube/azkube/infra/spec"
)

// Kubespray is the distribution kubespray.
func Kubespray() distro.Kind {
	return kind("Run Kubespray's remove-node.yml for each of them first.")
}

// None is the distribution none.
func None() distro.Kind {
	none := kind("Drain each of them and remove it from the cluster first.")
	for _, path := range []string{"kubernetesVersion", "network.cni", "api.oidc"} {
		none.Profile.Reasons[path] = "your installer decides this"
	}
	return none
}

func kind(beforeRemoval string) distro.Kind {
	return distro.Kind{
		Profile: spec.Profile{
			Defaults:  spec.UbuntuDefaults(),
			Network:   spec.Network{PodCIDR: netip.MustParsePrefix("10.233.64.0/18"), ServiceCIDR: netip.MustParsePrefix("10.233.0.0/18")},
			PoolKinds: []string{spec.VMs},
			Reasons: map[string]string{
				"admins":              "azkube never talks to the cluster: bind them with kubectl",
				"mirrors":             "azkube installs nothing: give the mirrors to the installer",
				"backup":              "azkube does not run etcd",
				"joinTokenGeneration": "the installer joins the nodes",
				"pools.*.autoscaling": "a new machine would not join by itself",
			},
		},
		Check: check,
		New: func(setup distro.Setup) (distro.Distribution, error) {
			return installation{setup.Cluster, names.Default(setup.Cluster, setup.Suffix), beforeRemoval}, nil
		},
	}
}

func check(cluster *spec.Cluster, _ distro.History) (problems spec.Problems) {
	switch {
	case cluster.SSH.Access != spec.SSHNone:
	case len(cluster.SSH.PublicKeys) == 0:
		problems.Warn("ssh.publicKeys", "", "no installer can log in to these machines: add a key")
	default:
		problems.Warn("ssh.access", spec.SSHNone, "the installer must run inside the network, or over a VPN: otherwise choose jumphost or public")
	}
	return problems
}

type installation struct {
	cluster       *spec.Cluster
	names         names.Set
	beforeRemoval string
}

func (i installation) Needs() distro.Needs {
	cluster := i.cluster
	needs := distro.Needs{
		Names: i.names,
		// The probe only connects: a hardened API server answers 401 to an anonymous /readyz.
		Ports:         []distro.Port{{Name: "kube-api", Frontend: cluster.API.Port, Backend: cluster.API.Port}},
		Masters:       distro.Role{Identity: cluster.Identity.MastersID != "", Tags: roles("kube_control_plane,etcd")},
		Pools:         map[string]distro.Role{},
		JumpHostTags:  roles("bastion"),
		BeforeRemoval: i.beforeRemoval,
	}
	for name := range cluster.Pools {
		needs.Pools[name] = distro.Role{Identity: cluster.Identity.NodesID != "", Tags: roles("kube_node")}
	}
	return needs
}

// roles is the tag by which dynamic inventories sort machines into groups.
func roles(groups string) map[string]string { return map[string]string{"roles": groups} }

func (i installation) MasterBoot(distro.Provisioned) (distro.Boot, error) {
	return boot(nodeprep.Master(i.cluster.Masters)), nil
}

func (i installation) PoolBoot(pool string, _ distro.Provisioned) (distro.Boot, error) {
	return boot(nodeprep.Worker(i.cluster.Pools[pool])), nil
}

func boot(plan nodeprep.Plan) distro.Boot {
	return distro.Boot{Script: distro.Script{Source: plan.Script(), Revision: plan.Revision()}}
}

func (i installation) Outputs(provisioned distro.Provisioned, machines distro.Machines) (distro.Outputs, error) {
	inventory, err := render(i.cluster, provisioned.API, machines)
	return distro.Outputs{Inventory: inventory}, err
}
