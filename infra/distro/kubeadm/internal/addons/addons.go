// Package addons renders what runs in a kubeadm cluster besides Kubernetes itself: the pod
// network, Azure's cloud and disk controllers, CoreDNS's disruption budget, the autoscaler and the
// administrators' binding.
//
// Every workload is a DaemonSet on the host network. The controllers run once on each master and
// elect a leader, so they follow the number of masters, need no pod network to start, and never
// meet their own host port during a rollout.
package addons

import (
	"embed"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/azkube/azkube/infra/releases"
)

// CNI is a choice of pod network.
type CNI string

// The pod networks.
const (
	Flannel CNI = "flannel"
	Cilium  CNI = "cilium"
	NoCNI   CNI = "none"
)

const (
	// AddonLabel is on every object, and holds the name of its add-on.
	AddonLabel = "azkube.io/addon"
	// Kinds lists, for kubectl, every kind of object that an add-on can hold.
	Kinds = "daemonsets,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings," +
		"csidrivers,storageclasses,poddisruptionbudgets"
)

// Options is all that the add-ons depend on.
type Options struct {
	Release releases.Release
	// ClusterName names the load balancers that the cloud controller makes for Services, and
	// tells the autoscaler which scale sets are this cluster's.
	ClusterName string
	CNI         CNI
	PodCIDR     netip.Prefix
	// Autoscaling is set when any pool autoscales.
	Autoscaling bool
	// PoolsWithDataDisks keep MostDataDisks of each node's slots from volumes.
	PoolsWithDataDisks []string
	MostDataDisks      int
	// Admins are user names to bind to cluster-admin.
	Admins []string
	// ImageMirror is a host, with an optional path, that replaces every image's registry.
	ImageMirror string
}

//go:embed manifests
var manifests embed.FS

// An addon's objects are in manifests/NAME.yaml.
type addon struct {
	name string
	on   bool
}

func (o Options) addons() []addon {
	return []addon{
		{"flannel", o.CNI == Flannel},
		{"cilium", o.CNI == Cilium},
		{"cloud-provider", true},
		{"disk-csi", true},
		{"disk-csi-reserving", len(o.PoolsWithDataDisks) > 0},
		{"dns-budget", true},
		{"cluster-autoscaler", o.Autoscaling},
		{"admins", len(o.Admins) > 0},
	}
}

// Render returns the add-ons that are on, as one YAML stream for kubectl apply.
func Render(o Options) (string, error) {
	if err := o.check(); err != nil {
		return "", fmt.Errorf("render add-ons: %w", err)
	}
	var out strings.Builder
	for _, a := range o.addons() {
		if !a.on {
			continue
		}
		if err := a.render(&out, o); err != nil {
			return "", fmt.Errorf("render add-on %s: %w", a.name, err)
		}
	}
	return out.String(), nil
}

// Disabled names the add-ons that are off. Applying never removes an object, so whoever applies
// Render's output deletes these by AddonLabel.
func Disabled(o Options) []string {
	var names []string
	for _, a := range o.addons() {
		if !a.on {
			names = append(names, a.name)
		}
	}
	return names
}

// MirrorImage replaces the registry host of an image or repository with mirror, if there is one.
func MirrorImage(mirror, image string) string {
	if mirror == "" {
		return image
	}
	mirror = strings.TrimSuffix(mirror, "/")
	if _, path, ok := strings.Cut(image, "/"); ok {
		return mirror + "/" + path
	}
	return mirror
}

// diskNode is a DaemonSet of the disk driver, on the nodes that are In or NotIn the pools.
type diskNode struct {
	Name, Version, Operator string
	Pools                   []string
	Reserved                int
}

func (a addon) render(out *strings.Builder, o Options) error {
	file := a.name + ".yaml"
	t, err := template.New(file).Funcs(template.FuncMap{
		// Go's ASCII escapes are a subset of those of a double-quoted YAML scalar.
		"quote": strconv.QuoteToASCII,
		"image": func(repository, tag string) string {
			return strconv.QuoteToASCII(MirrorImage(o.ImageMirror, repository) + ":" + tag)
		},
		"labels": func() string {
			return "app.kubernetes.io/managed-by: azkube, " + AddonLabel + ": " + a.name
		},
		"cloudConfigPath": func() string { return CloudConfigPath },
		"discoveryTag":    func() string { return discoveryTag },
		"diskNode": func(name, operator string, reserved int) diskNode {
			return diskNode{name, o.Release.DiskCSI, operator, o.PoolsWithDataDisks, reserved}
		},
	}).ParseFS(manifests, "manifests/"+file, "manifests/*.tmpl")
	if err != nil {
		return err
	}
	return t.Execute(out, o)
}

func (o Options) check() error {
	if _, ok := releases.Find(o.Release.Minor); !ok {
		return fmt.Errorf("unsupported Kubernetes version 1.%d", o.Release.Minor)
	}
	if o.CNI != Flannel && o.CNI != Cilium && o.CNI != NoCNI {
		return fmt.Errorf("unknown pod network %q", o.CNI)
	}
	if !o.PodCIDR.Addr().Is4() {
		return fmt.Errorf("pod range %q is not an IPv4 range", o.PodCIDR)
	}
	return checkClusterName(o.ClusterName)
}

// The name becomes a load balancer's, and the value in the autoscaler's "label:key=value,..." flag.
var clusterNamePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9_])?$`)

func checkClusterName(name string) error {
	if !clusterNamePattern.MatchString(name) {
		return fmt.Errorf("cluster name %q cannot name a load balancer", name)
	}
	if strings.HasSuffix(strings.ToLower(name), "-internal") {
		return fmt.Errorf("cluster name %q ends in -internal, which the cloud controller keeps for its internal load balancer", name)
	}
	return nil
}
