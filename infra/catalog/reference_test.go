package catalog

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/sebdah/goldie/v2"
	"github.com/stretchr/testify/require"

	"github.com/azkube/azkube/infra/internal/spectest"
	"github.com/azkube/azkube/infra/spec"
)

type section struct {
	Title, Doc string
	Rows       []row
}

type row struct{ Key, Default, Effect, Distributions, Meaning string }

var markdown = strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`)

// Run with -update to write docs/reference/configuration.md.
func TestTheReferenceFollowsTheSettings(t *testing.T) {
	defaults := load(t, spectest.Source(t, "")).Values()
	sections := []section{{Title: "The cluster"}}
	for _, key := range spec.Settings() {
		if key.Keys == nil {
			sections[0].Rows = append(sections[0].Rows, rowOf(key, defaults))
			continue
		}
		group := section{Title: "`" + key.Path + "`", Doc: markdown.Replace(key.Field.Tag.Get("doc"))}
		// The keys of a group that only feeds others are listed there.
		if key.Field.Tag.Get("show") != "never" {
			for _, leaf := range spec.Leaves(key.Keys) {
				group.Rows = append(group.Rows, rowOf(leaf, defaults))
			}
		}
		sections = append(sections, group)
	}
	page, err := template.ParseFiles("testdata/configuration.tmpl")
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, page.Execute(&text, sections))
	docs := goldie.New(t, goldie.WithFixtureDir("../../docs/reference"), goldie.WithNameSuffix(".md"))
	docs.Assert(t, "configuration", []byte(text.String()))
}

func rowOf(setting spec.Setting, defaults spec.Values) row {
	var effects []string
	for _, effect := range setting.Effects {
		effects = append(effects, string(effect))
	}
	return row{
		Key: strings.Replace(setting.Path, "*", "NAME", 1), Default: defaultOf(setting, defaults),
		Effect: strings.Join(effects, ", "), Distributions: distributionsOf(setting), Meaning: meaningOf(setting.Field),
	}
}

func defaultOf(setting spec.Setting, defaults spec.Values) string {
	if words := setting.Field.Tag.Get("default"); words != "" {
		return markdown.Replace(words)
	}
	if value, set := defaults[strings.Replace(setting.Path, "*", "general", 1)]; set {
		// A duration spells out its zero seconds.
		return "`" + strings.Replace(strings.Trim(value, `"`), "m0s", "m", 1) + "`"
	}
	return map[reflect.Kind]string{reflect.Bool: "`false`", reflect.Int: "`0`"}[setting.Field.Type.Kind()]
}

func distributionsOf(setting spec.Setting) string {
	switch others := slices.DeleteFunc(spec.Distributions(), setting.HonouredBy); len(others) {
	case 0:
		return "all"
	case 1:
		return "all but " + others[0]
	}
	return strings.Join(setting.For, ", ")
}

func meaningOf(field reflect.StructField) string {
	meaning := markdown.Replace(field.Tag.Get("doc"))
	if choices := strings.Fields(field.Tag.Get("choice")); len(choices) > 0 {
		meaning += " One of `" + strings.Join(choices, "`, `") + "`."
	}
	if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
		for _, key := range reflect.VisibleFields(field.Type.Elem()) {
			if name, _, _ := strings.Cut(key.Tag.Get("yaml"), ","); name != "" && name != "-" {
				meaning += "<br>`" + name + "`: " + meaningOf(key)
			}
		}
	}
	return meaning
}
