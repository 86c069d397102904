package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const introduction = `<!-- Generated from the .bzl files by ./dev tidy. -->

# Rules

Every rule, and every macro that declares a target, also takes Bazel's common attributes, such as ` + "`tags` and `visibility`" + `.
An attribute with no default shown is empty, zero or false unless its text says otherwise.

` + "`{KEY}` is a placeholder for one of the environment's `vars` or for a workspace status key, such as `{BUILD_USER}`.\n" +
	"`$(MAKE_VAR)` is a Bazel make variable, such as one from `--define`.\n" + `
| Load from ` + "`@rules_k8s_stack`" + ` | Symbols |
|---|---|
`

func markdown(sections []section, sets []attributeSet) string {
	var index, body strings.Builder
	body.WriteString("\n## Shared attributes\n")
	for _, set := range sets {
		fmt.Fprintf(&body, "\n### %s\n\n%s\n", set.title, set.doc)
		writeRows(&body, symbol{rows: set.rows})
	}
	seen := map[string]int{}
	for _, section := range sections {
		slash := strings.LastIndex(section.file, "/")
		label := "//" + section.file[:slash] + ":" + section.file[slash+1:]
		fmt.Fprintf(&body, "\n## %s\n", label)
		var links []string
		for _, s := range section.symbols {
			// GitHub numbers the repeats of a heading.
			target := anchor(s.name)
			if seen[s.name]++; seen[s.name] > 1 {
				target += fmt.Sprintf("-%d", seen[s.name]-1)
			}
			links = append(links, fmt.Sprintf("[`%s`](%s)", s.name, target))
			s.share(sets)
			writeSymbol(&body, s)
		}
		fmt.Fprintf(&index, "| `%s` | %s |\n", label, strings.Join(links, ", "))
	}
	return introduction + index.String() + body.String()
}

func anchor(heading string) string {
	return "#" + strings.NewReplacer(".", "", " ", "-").Replace(strings.ToLower(heading))
}

func writeSymbol(page *strings.Builder, s symbol) {
	fmt.Fprintf(page, "\n### %s\n\n*%s.* %s\n", s.name, capitalize(s.kind), s.doc)
	writeRows(page, s)
	var links []string
	for _, title := range s.shared {
		links = append(links, fmt.Sprintf("[%s](%s)", strings.ToLower(title), anchor(title)))
	}
	if len(links) > 0 {
		fmt.Fprintf(page, "\nAlso takes: %s.\n", strings.Join(links, ", "))
	}
	if s.returns != "" {
		fmt.Fprintf(page, "\n**Returns:** %s\n", s.returns)
	}
}

func writeRows(page *strings.Builder, s symbol) {
	if len(s.rows) > 0 {
		page.WriteString("\n| Name | Meaning |\n|---|---|\n")
	}
	for _, r := range s.rows {
		name, meaning := "`"+r.name+"`", oneLine(r.doc)
		if s.kind != "provider" { // whose fields start with their types
			meaning = capitalize(meaning)
		}
		if r.kind != "" {
			name += " (" + r.kind + ")"
		}
		if r.required {
			meaning = "**Required.** " + meaning
		} else if r.fallback != "" {
			meaning += " Default: `" + r.fallback + "`."
		}
		fmt.Fprintf(page, "| %s | %s |\n", name, strings.ReplaceAll(meaning, "|", `\|`))
	}
}

// capitalize leaves alone a first word that is an identifier, or the name kubectl.
func capitalize(s string) string {
	if word, _, _ := strings.Cut(s, " "); word == "" || strings.Contains(word, "_") || strings.HasPrefix(word, "kubectl") {
		return s
	}
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}
