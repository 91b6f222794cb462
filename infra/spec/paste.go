package spec

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PasteHint adds to a syntax error what copying or an editor may have left, since a parser names no cause.
func PasteHint(text string) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return "" // UTF-16, which the parser reads.
	}
	if cause := cmp.Or(notText(text), strayLine(strings.TrimPrefix(text, "\ufeff"))); cause != "" {
		return ". Line " + cause
	}
	return ""
}

// notText gives the number of the first line that is not UTF-8 text, and the cause.
func notText(text string) string {
	for index, line := range strings.Split(text, "\n") {
		switch {
		case strings.ContainsRune(line, 0):
			return fmt.Sprintf("%d has a NUL character, as UTF-16 does: save the file as UTF-8", index+1)
		case !utf8.ValidString(line):
			return fmt.Sprintf("%d is in another encoding, such as Windows-1252: save the file as UTF-8", index+1)
		}
	}
	return ""
}

func strayLine(text string) string {
	for index, line := range strings.Split(text, "\n") {
		start := strings.TrimLeft(line, " ")
		code, _, _ := strings.Cut(start, "#")
		var cause string
		switch {
		case strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
			cause = "has a control character: retype it"
		case hiddenCharacter(code) != "":
			cause = hiddenCharacter(code)
		case strings.HasPrefix(start, "\t"):
			cause = "is indented with a tab, which YAML does not allow"
		case strings.HasPrefix(start, "```"):
			cause = "is a Markdown fence: remove it"
		case strings.HasPrefix(line, "<<<<<<<"):
			cause = "starts a merge conflict: resolve it"
		default:
			continue
		}
		return fmt.Sprintf("%d %s", index+1, cause)
	}
	return ""
}

// hiddenCharacter names the first character that looks like a plain one, or like none at all.
func hiddenCharacter(text string) string {
	for _, r := range text {
		if name := characterName(r); name != "" {
			return fmt.Sprintf("has %s (%U): retype it", name, r)
		}
	}
	return ""
}

func characterName(r rune) string {
	switch {
	case r == '\u00a0', r == '\u202f':
		return "a no-break space"
	case r != ' ' && unicode.Is(unicode.Zs, r):
		return "a typographic space"
	case isInvisible(r):
		return "an invisible character"
	case r == '\uff1a':
		return "a full-width colon"
	}
	return ""
}

// isInvisible leaves out the joiners, which some scripts need.
func isInvisible(r rune) bool { return strings.ContainsRune("\u00ad\u200b\u2060\ufeff", r) }

// inCurlyQuotes reports quotes that a word processor has changed, and that YAML takes for text.
func inCurlyQuotes(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune("“”„‘’", first) && strings.ContainsRune("“”‘’", last)
}
