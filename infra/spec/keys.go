package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	ownNamespace      = "azkube"
	providerNamespace = "azure-native"
	namespace         = ownNamespace + ":"
)

// Keys lists the top-level keys that azkube reads.
func Keys() []string {
	keys := providerKeys()
	for _, name := range settingNames() {
		keys = append(keys, namespace+name)
	}
	return keys
}

func providerKeys() []string { return []string{LocationKey, CloudKey, SubscriptionKey} }

func settingNames() []string { return sortedKeys(fieldsOf(reflect.TypeFor[File]())) }

func isSetting(name string) bool { return slices.Contains(settingNames(), name) }

// isRead reports whether a key is azkube's business.
func isRead(key string) bool {
	return strings.HasPrefix(key, namespace) || slices.Contains(providerKeys(), key)
}

// strayKey looks at a key that azkube does not read. It is somebody else's, unless it nearly is one of ours.
func (d *decoder) strayKey(key string) {
	owner, name, _ := strings.Cut(key, ":")
	problem := Problem{Path: key}
	switch {
	case owner == ownNamespace:
		problem.Remedy = unknownKey(name, settingNames(), homesOf(name))
	case owner == d.project:
		if !isSetting(name) {
			return
		}
		problem.Warning = true
		problem.Remedy = fmt.Sprintf("belongs to project %s, and azkube does not read it: if it should, write %s",
			owner, namespace+name)
	case isNear(owner, ownNamespace):
		meant := cmp.Or(nearest(name, settingNames()), name)
		problem.Remedy = cmp.Or(hiddenCharacter(key), "unknown key: did you mean "+namespace+meant+"?")
	case isNear(owner, providerNamespace):
		meant := nearProviderKey(name)
		if meant == "" {
			return
		}
		problem.Remedy = cmp.Or(hiddenCharacter(key), "unknown key: did you mean "+meant+"?")
	default:
		return
	}
	d.problems = append(d.problems, problem)
}

func nearProviderKey(name string) string {
	for _, key := range providerKeys() {
		if isNear(name, strings.TrimPrefix(key, providerNamespace+":")) {
			return key
		}
	}
	return ""
}

// unknownKey says what is wrong with a key that is none of the known ones. It may have homes elsewhere.
func unknownKey(key string, known, homes []string) string {
	if cause := hiddenCharacter(key); cause != "" {
		return cause
	}
	if at := strings.IndexAny(key, ".:= "); at > 0 && slices.Contains(known, key[:at]) {
		if key[at] == '.' {
			return fmt.Sprintf("a dot makes no path here: indent %s below %s:", key[at+1:], key[:at])
		}
		return fmt.Sprintf("write a colon and a space after the key, as in %s: %s", key[:at], strings.TrimLeft(key[at:], ":= "))
	}
	meant := nearest(strings.TrimPrefix(strings.TrimPrefix(key, ownNamespace+"."), namespace), known)
	if len(homes) > 0 && fold(meant) != fold(key) {
		return "unknown key here: it belongs at " + strings.Join(homes, " or ")
	}
	if meant = cmp.Or(meant, sharesAWord(key, known)); meant != "" {
		return "unknown key: did you mean " + meant + "?"
	}
	return "unknown key: remove it, or look up its name in the configuration reference"
}

// homesOf lists the places at which a key of this name is known.
func homesOf(name string) (homes []string) {
	var search func(path string, t reflect.Type)
	search = func(path string, t reflect.Type) {
		switch {
		case isScalar(t):
		case t.Kind() == reflect.Map:
			search(path+"NAME.", t.Elem())
		case t.Kind() == reflect.Slice:
			search(strings.TrimSuffix(path, ".")+"[N].", t.Elem())
		default:
			fields := fieldsOf(t)
			for _, key := range sortedKeys(fields) {
				if fold(key) == fold(name) {
					homes = append(homes, path+key)
				}
				search(path+key+".", fields[key].Type)
			}
		}
	}
	search(namespace, reflect.TypeFor[File]())
	if fold(name) == "region" {
		name = "location"
	}
	if key := nearProviderKey(name); key != "" && homes == nil {
		return []string{key}
	}
	return homes
}

// sharesAWord finds the one known key that only lacks or adds a word, as size does beside sizeGb.
func sharesAWord(key string, known []string) string {
	const shortest = 4
	key = fold(key)
	matches := slices.DeleteFunc(slices.Clone(known), func(candidate string) bool {
		candidate = fold(candidate)
		related := strings.HasPrefix(candidate, key) || strings.HasSuffix(candidate, key) || strings.HasPrefix(key, candidate)
		return !related || min(len(key), len(candidate)) < shortest
	})
	if len(matches) != 1 {
		return ""
	}
	return matches[0]
}

// Suggest gives ": did you mean WORD?" if a known word is near a mistyped one, and otherwise nothing.
func Suggest(word string, known []string) string {
	if meant := nearest(word, known); meant != "" {
		return ": did you mean " + meant + "?"
	}
	return ""
}

func nearest(word string, known []string) string {
	near := slices.DeleteFunc(slices.Clone(known), func(candidate string) bool { return !isNear(word, candidate) })
	if len(near) == 0 {
		return ""
	}
	return slices.MinFunc(near, func(a, b string) int { return slips(word, a) - slips(word, b) })
}

// isNear allows one slip, and more in a long word.
func isNear(word, known string) bool { return slips(word, known) <= max(1, len(known)/4) }

// slips counts the letters that differ. Two that changed places count as one.
func slips(word, known string) int {
	// Distance costs the product of the lengths, and no known word is this long.
	word, known = fold(word[:min(len(word), 128)]), fold(known)
	distance := levenshtein.ComputeDistance(word, known)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(known)))) {
		return 1
	}
	return distance
}

// fold drops what differs between vmSize, vm_size and VM-Size, and the spaces of a paste.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || characterName(r) != "" {
			return -1
		}
		return r
	}, strings.ToLower(word))
}
