package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rules_k8s_stack/e2e/testbazel"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) links() (targets []string) {
	for _, line := range p.prose {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// anchors names the headings as GitHub does.
func (p page) anchors() (names []string) {
	seen := map[string]int{}
	for _, line := range p.prose {
		if match := heading.FindStringSubmatch(line); match != nil {
			name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
			if seen[name]++; seen[name] > 1 {
				name += "-" + strconv.Itoa(seen[name]-1)
			}
			names = append(names, name)
		}
	}
	return names
}

func find(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := fs.Glob(os.DirFS(testbazel.Checkout(t)), pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no %s: %v", pattern, err)
	}
	return paths
}

func manual(t *testing.T) []string {
	return slices.Concat(find(t, "docs/*.md"), find(t, "docs/*/*.md"))
}

func pages(t *testing.T) []string {
	return slices.Concat(find(t, "*.md"), manual(t), find(t, "examples/*/*.md"))
}

func TestLinksLeadSomewhere(t *testing.T) {
	checkout := os.DirFS(testbazel.Checkout(t))
	for _, from := range pages(t) {
		for _, target := range readPage(t, from).links() {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			to := from
			if file != "" {
				to = path.Join(path.Dir(from), file)
			}
			if _, err := fs.Stat(checkout, to); err != nil {
				t.Errorf("%s links to %s: %v", from, target, err)
			} else if anchor != "" && !slices.Contains(readPage(t, to).anchors(), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", from, target)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := readPage(t, "README.md").links()
	for _, name := range manual(t) {
		if !slices.Contains(listed, name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}
