package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// echo prints its arguments, and exits with their number.
func echo(args []string, _ io.Reader, stdout, _ io.Writer) int {
	_, _ = io.WriteString(stdout, strings.Join(args, "|"))
	return len(args)
}

func run(program Program, stdin string, args ...string) (stdout, stderr string, code int) {
	var out, problems strings.Builder
	code = Work(program, args, strings.NewReader(stdin), &out, &problems)
	return out.String(), problems.String(), code
}

func TestEachRequestGetsItsOwnAnswer(t *testing.T) {
	stdout, stderr, code := run(echo,
		`{"arguments": ["a", "é"], "inputs": [{"path": "p"}]} {"requestId": 7}`, "--persistent_worker")
	want := `{"exitCode":2,"output":"a|é","requestId":0}` + "\n" + `{"exitCode":0,"output":"","requestId":7}` + "\n"
	if stdout != want || stderr != "" || code != 0 {
		t.Errorf("exit code %d\n%s%s", code, stdout, stderr)
	}
}

func TestWhatLibrariesPrintIsInTheAnswer(t *testing.T) {
	moreThanAPipeHolds := strings.Repeat("x", 1<<20)
	stdout, _, _ := run(func([]string, io.Reader, io.Writer, io.Writer) int {
		_, _ = fmt.Fprint(os.Stdout, "printed")
		_, _ = fmt.Fprint(os.Stderr, moreThanAPipeHolds)
		slog.Warn("logged")
		return 0
	}, "{}", "--persistent_worker")
	if !strings.Contains(stdout, "printed"+moreThanAPipeHolds) || !strings.Contains(stdout, "logged") {
		t.Errorf("got %.100s", stdout)
	}
}

func TestKustomizeWarnsOnceOfADeprecatedField(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"top": "resources: [../a, ../b]", "a": "", "b": ""} {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name, "kustomization.yaml"), []byte("commonLabels: {a: b}\n"+text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stdout, _, _ := run(Run, fmt.Sprintf(`{"arguments": ["kustomize", %q]}`, filepath.Join(dir, "top")), "--persistent_worker")
	if strings.Count(stdout, "'commonLabels' is deprecated") != 1 || !strings.Contains(stdout, `"exitCode":0`) {
		t.Errorf("got %s", stdout)
	}
}

func TestOneAction(t *testing.T) {
	file := filepath.Join(t.TempDir(), "params")
	if err := os.WriteFile(file, []byte("render\r\n{\"a b\": 1}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if stdout, _, _ := run(echo, "", "@"+file); stdout != `render|{"a b": 1}` {
		t.Errorf("from a file: %s", stdout)
	}
	if stdout, _, _ := run(echo, "", "yaml", "@"+file); stdout != "yaml|@"+file {
		t.Errorf("a path that starts with @: %s", stdout)
	}
}

func TestBadInput(t *testing.T) {
	if _, stderr, code := run(echo, "", "@absent"); code != 2 || !strings.Contains(stderr, "absent") {
		t.Errorf("a missing file: exit code %d: %s", code, stderr)
	}
	if _, stderr, code := run(echo, `{"arguments": [`, "--persistent_worker"); code != 2 ||
		!strings.Contains(stderr, "Bazel's request") {
		t.Errorf("half a request: exit code %d: %s", code, stderr)
	}
}
