package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxFileBytes bounds a stack file and Pulumi.yaml, with each alias written out.
	MaxFileBytes = 1 << 20
	// YAML's check for repeated keys costs the square of a map's size.
	maxEntries = 1000
	// The engine writes the file out again, which costs the square of its depth.
	maxDepth = 40

	belowConfig = "write the settings as keys below config:"
)

// unreadable reports a file that the engine must not be given. Line 0 stands for all of it.
func unreadable(path string, line int, remedy string) error {
	if line > 0 {
		remedy = fmt.Sprintf("line %d: %s", line, remedy)
	}
	return &InvalidError{Problems{{Path: path, Line: line, Remedy: remedy}}}
}

// parseDocument returns the top-level keys of a file that is safe to walk and to hand to the engine.
func parseDocument(path string, content []byte) ([]pair, error) {
	if len(content) > MaxFileBytes {
		return nil, unreadable(path, 0, "the file may have 1 MiB at most")
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&second); err == nil && !isEmpty(second.Content[0]) {
			return nil, unreadable(path, second.Line, "Pulumi reads only the first YAML document: remove this --- line")
		}
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, unreadable(path, 0, strings.TrimPrefix(err.Error(), "yaml: ")+PasteHint(string(content)))
	case document.IsZero():
		return nil, nil
	}
	top := document.Content[0]
	check := nodeChecker{spare: MaxFileBytes - len(content)}
	if err := check.node(top, 0, false); err != nil {
		return nil, unreadable(path, check.line, err.Error())
	}
	if top.Kind != yaml.MappingNode && !isEmpty(top) {
		return nil, unreadable(path, top.Line, belowConfig+PasteHint(string(content)))
	}
	return pairsOf(top), nil
}

// nodeChecker walks a document as the engine would, and stops where that would cost too much.
type nodeChecker struct {
	// spare is how many bytes the aliases may still add.
	spare int
	// line is how far it has come.
	line int
}

func (c *nodeChecker) node(node *yaml.Node, depth int, aliased bool) error {
	if aliased {
		c.spare -= len(node.Value) + len(": ")
	} else {
		c.line = node.Line
	}
	switch {
	case c.spare < 0:
		return errors.New("with its aliases written out, the file may have 1 MiB at most")
	case depth > maxDepth && aliased:
		return fmt.Errorf("this alias holds itself, or nests more than %d levels deep", maxDepth)
	case depth > maxDepth:
		return fmt.Errorf("values may nest %d levels deep at most", maxDepth)
	case node.Kind == yaml.AliasNode:
		return c.node(node.Alias, depth, true)
	case node.Kind == yaml.MappingNode && !aliased:
		if err := c.keys(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := c.node(child, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}

func (c *nodeChecker) keys(node *yaml.Node) error {
	if len(node.Content) > 2*maxEntries {
		return fmt.Errorf("a map may have %d keys at most", maxEntries)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := follow(pair[0])
		c.line = pair[0].Line
		if key.Kind != yaml.ScalarNode {
			return errors.New("a key must be a word: is this a template's {{ }} that was not filled in?")
		}
		if line, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("the key %.100q is already defined at line %d", key.Value, line)
		}
		lines[key.Value] = c.line
	}
	return nil
}

// pair is a key of a map, and its value. Neither is an alias.
type pair struct{ key, value *yaml.Node }

// pairsOf lists a map's own keys, and then those that it merges in with <<.
func pairsOf(node *yaml.Node) (pairs []pair) {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	var merged []*yaml.Node
	for own := range slices.Chunk(node.Content, 2) {
		switch key, value := follow(own[0]), follow(own[1]); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge":
			merged = own[1:]
		default:
			pairs = append(pairs, pair{key, value})
		}
	}
	for _, other := range merged {
		pairs = append(pairs, pairsOf(follow(other))...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(pairs, func(p pair) bool {
		overridden := seen[p.key.Value]
		seen[p.key.Value] = true
		return overridden
	})
}

// valueOf gives the zero node for a key that is missing.
func valueOf(pairs []pair, key string) *yaml.Node {
	if index := slices.IndexFunc(pairs, func(p pair) bool { return p.key.Value == key }); index >= 0 {
		return pairs[index].value
	}
	return &yaml.Node{}
}

func follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// rewritten reports whether the engine would turn a scalar into other text, as it does 1.30 and 007.
func rewritten(node *yaml.Node) bool {
	switch node.Tag {
	case "!!int":
		number, err := strconv.ParseInt(node.Value, 10, 53)
		return err != nil || strconv.FormatInt(number, 10) != node.Value
	case "!!float":
		number, err := strconv.ParseFloat(node.Value, 64)
		return err != nil || fmt.Sprint(number) != node.Value
	case "!!bool":
		return node.Value != strings.ToLower(node.Value)
	}
	return node.Tag == "!!timestamp"
}

func hasNoValue(node *yaml.Node) bool { return node.IsZero() || node.Tag == "!!null" }

func isEmpty(node *yaml.Node) bool {
	return hasNoValue(node) || node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == ""
}
