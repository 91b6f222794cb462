package addon

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

const (
	// Label is on every object, and holds the name of its add-on.
	Label = "azkube.io/addon"
	// RevisionLabel says with which settings and manifest an object was last applied. Pods lack it, so that
	// they restart only when they change.
	RevisionLabel = "azkube.io/revision"
	// CloudConfigPath is where the add-ons expect azure.json on every node.
	CloudConfigPath = "/etc/kubernetes/azure.json"
	// DiscoveryTag is on the scale sets that the autoscaler manages.
	DiscoveryTag = "azkube-autoscaler"
)

//go:embed parts.tmpl
var parts string

// Comments are for the templates' readers. An edit of one does not make an add-on newer.
var commentLine = regexp.MustCompile(`(?m)^ *#.*\n`)

// Manifest returns the objects as a YAML stream, with the revision in their labels unless it is empty.
func (a Addon) Manifest(revision string) string {
	podLabels := "app.kubernetes.io/managed-by: azkube, " + Label + ": " + a.Name
	labels := podLabels
	if revision != "" {
		labels += ", " + RevisionLabel + ": " + strconv.Quote(revision)
	}
	t := template.New(a.Name).Funcs(template.FuncMap{
		// Go's ASCII escapes are a subset of those of a double-quoted YAML scalar.
		"quote": strconv.QuoteToASCII,
		"image": func(repository, tag string) string {
			return strconv.QuoteToASCII(MirrorImage(a.Values.ImageMirror, repository) + ":" + tag)
		},
		"labels":          func() string { return labels },
		"podLabels":       func() string { return podLabels },
		"cloudConfigPath": func() string { return CloudConfigPath },
		"discoveryTag":    func() string { return DiscoveryTag },
	})
	// The templates are compiled in, and no value can make one fail.
	t = template.Must(template.Must(t.Parse(parts)).Parse(a.Template))
	var text strings.Builder
	if err := t.Execute(&text, data{a.Version, a.Values}); err != nil {
		panic(err)
	}
	return strings.TrimSpace(commentLine.ReplaceAllString(text.String(), "")) + "\n"
}

// data is what a template sees.
type data struct {
	Version string
	Values
}

// placement is a DaemonSet on the nodes that are In or NotIn the pools with data disks.
type placement struct {
	Name, Version, Operator string
	Pools                   []string
	Reserved                int
}

// InsidePools places a DaemonSet on the pools with data disks.
func (d data) InsidePools(name string) placement {
	return placement{name, d.Version, "In", d.PoolsWithDataDisks, d.MostDataDisks}
}

// OutsidePools places a DaemonSet on all other nodes.
func (d data) OutsidePools(name string) placement {
	return placement{name, d.Version, "NotIn", d.PoolsWithDataDisks, 0}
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
