package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"rules_k8s_stack/tools/internal/base/limits"
)

// This file lets one process serve many of Bazel's actions. Starting the
// resolver costs several times as much as a small render.

// A Program executes a command line and returns the exit code.
type Program func(args []string, stdin io.Reader, stdout, stderr io.Writer) int

// request and response are the messages of Bazel's JSON worker protocol.
type request struct {
	Arguments []string `json:"arguments"`
	RequestID int      `json:"requestId"`
}

type response struct {
	ExitCode  int    `json:"exitCode"`
	Output    string `json:"output"`
	RequestID int    `json:"requestId"`
}

// Work is program, with the two ways in which Bazel starts a tool that may be a worker:
// `--persistent_worker`, and for one action `@FILE`, which has an argument on each line.
func Work(program Program, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	switch {
	case slices.Equal(args, []string{"--persistent_worker"}):
		if err := serve(program, stdin, stdout); err != nil {
			return fail(stderr, err)
		}
		return 0
	case len(args) == 1 && strings.HasPrefix(args[0], "@"):
		text, err := os.ReadFile(args[0][1:])
		if err != nil {
			return fail(stderr, fmt.Errorf("reading the arguments: %w", err))
		}
		args = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	return program(args, stdin, stdout, stderr)
}

// serve answers one request at a time, so that all that is printed meanwhile is that request's.
func serve(program Program, requests io.Reader, responses io.Writer) error {
	decoder, encoder := json.NewDecoder(requests), json.NewEncoder(responses)
	for {
		var work request
		if err := decoder.Decode(&work); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading Bazel's request: %w", err)
		}
		result, err := perform(program, work)
		if err != nil {
			return err
		}
		// Windows cannot restart a process. Given no answer, Bazel shows stderr and starts another worker.
		if limits.Abandoned() && runtime.GOOS == "windows" {
			return errors.New(strings.TrimSpace(strings.TrimPrefix(result.Output, "error: ")))
		}
		if err := encoder.Encode(result); err != nil {
			return fmt.Errorf("answering Bazel: %w", err)
		}
		if limits.Abandoned() {
			return fmt.Errorf("restarting after a runaway render: %w", restart())
		}
	}
}

// restart replaces the process with a fresh one on the same pipes, and returns only if that fails.
// Exiting would not do: Bazel may send its next request before it notices, and fail that target.
func restart() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, os.Args, os.Environ())
}

// perform also collects what libraries print by themselves, such as jsonnet's std.trace
// and Helm's warnings. On stdout that would break the protocol, and on stderr go unseen.
func perform(program Program, work request) (response, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return response{}, err
	}
	var output strings.Builder
	drained := make(chan error)
	go func() {
		_, err := io.Copy(&output, reader)
		drained <- errors.Join(err, reader.Close())
	}()

	restore := redirect(writer)
	code := program(work.Arguments, strings.NewReader(""), writer, writer)
	restore()
	err = errors.Join(writer.Close(), <-drained)
	return response{ExitCode: code, Output: withoutRepeatedWarnings(output.String()), RequestID: work.RequestID}, err
}

// withoutRepeatedWarnings leaves one of each of kustomize's, which it prints for every base that has a deprecated field.
func withoutRepeatedWarnings(output string) string {
	var kept strings.Builder
	seen := map[string]bool{}
	for line := range strings.Lines(output) {
		if !seen[line] {
			kept.WriteString(line)
			seen[line] = strings.HasPrefix(line, "# Warning: ")
		}
	}
	return kept.String()
}

func redirect(to *os.File) (restore func()) {
	stdout, stderr, logged := os.Stdout, os.Stderr, log.Writer()
	os.Stdout, os.Stderr = to, to
	log.SetOutput(to)
	return func() {
		os.Stdout, os.Stderr = stdout, stderr
		log.SetOutput(logged)
	}
}
