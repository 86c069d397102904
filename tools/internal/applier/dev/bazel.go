// Package dev is the developer's loop: build at each save, and deploy what was built.
package dev

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/base/process"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Bazel runs commands on the server that built a target.
type Bazel struct {
	Workspace, OutputBase string
	// Flags go to every command that configures targets, or Bazel would analyse them again.
	Flags []string
	// Target is the label to build, and Rules our repository.
	Target, Rules string
}

// Build is the outcome of one.
type Build struct {
	// Executable is the target's, unless Err says why there is none.
	Executable string
	Err        error
	// Output is what Bazel printed, if we ran it.
	Output string
	Took   time.Duration
	// CatchesUp is set if no save asked for the build, so that it has likely changed nothing.
	CatchesUp bool
}

var errBuild = errors.New("the build failed")

// BazelOf returns the Bazel that has run an executable. environment is the one that its flag named, or "".
func BazelOf(executable string, launch *plan.Launch, environment string, flags []string) (Bazel, error) {
	workspace, at := os.Getenv("BUILD_WORKSPACE_DIRECTORY"), strings.LastIndex(filepath.ToSlash(executable), "/execroot/")
	if workspace == "" || at < 0 {
		return Bazel{}, fmt.Errorf("dev builds at each save, so Bazel must start it: bazel run %s -- dev", plan.ShortLabel(launch.Label))
	}
	for _, flag := range flags {
		if !strings.HasPrefix(flag, "-") {
			return Bazel{}, fmt.Errorf("--bazel-flag=%s is not a flag; write a flag and its value as one word, as in --bazel-flag=--config=NAME", flag)
		}
	}
	chosen := fmt.Sprintf("--%s//k8s:environment=%s", launch.Rules, cmp.Or(environment, launch.Rules+"//k8s:no_environment"))
	return Bazel{
		Workspace: workspace, OutputBase: executable[:at], Flags: append(slices.Clone(flags), chosen), Target: launch.Label, Rules: launch.Rules,
	}, nil
}

func (b Bazel) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	line := []string{"--output_base=" + b.OutputBase, name}
	if name != "query" && name != "mod" {
		line = append(line, b.Flags...)
	}
	cmd := exec.CommandContext(ctx, "bazel", append(line, args...)...)
	cmd.Dir = b.Workspace
	return cmd
}

// quiet leaves Bazel's warnings and errors.
var quiet = []string{"--noshow_progress", "--curses=no", "--color=no", "--ui_event_filters=-info", "--show_result=0"}

func (b Bazel) run(ctx context.Context, env []string, name, target string, flags ...string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	cmd := b.command(ctx, name, slices.Concat(quiet, flags, []string{target})...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &out, &messages, append(os.Environ(), env...)
	err = process.RunGroup(cmd)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = errBuild
	}
	return strings.TrimSpace(out.String()), messages.String(), err
}

// verdict matches the lines that only say that a build has failed.
var verdict = regexp.MustCompile(`(?m)^(ERROR: Build (did NOT|failed\.)|Use --verbose_failures).*\n`)

// Build builds the target. It runs it too, only to hear where it is: that depends on the flags.
func (b Bazel) Build(ctx context.Context) Build {
	started := time.Now()
	executable, output, err := b.run(ctx, []string{locateVariable + "=1"}, "run", b.Target)
	return Build{Executable: executable, Err: err, Output: verdict.ReplaceAllString(output, ""), Took: time.Since(started)}
}

var changedOptions = regexp.MustCompile(`Build options? (.+) ha(?:s|ve) changed, discarding analysis cache`)

// LostFlags refuses a first build that Bazel says differs in its options from the one that started us.
// It might be for another platform, or another registry.
func (b Build) LostFlags() error {
	found := changedOptions.FindStringSubmatch(b.Output)
	if found == nil {
		return nil
	}
	return fmt.Errorf("dev would build without the %s that you gave Bazel, which does not pass its flags on; repeat each "+
		"after `dev`, as --bazel-flag=--NAME=VALUE, or put it in .bazelrc", found[1])
}

// tool builds one of our toolchain's programs, and returns its path.
func (b Bazel) tool(ctx context.Context, name string) (string, error) {
	target := b.Rules + "//toolchains:" + name
	_, output, err := b.run(ctx, nil, "build", target)
	var path, root string
	if err == nil {
		path, output, err = b.run(ctx, nil, "cquery", target, "--output=files")
	}
	if err == nil {
		root, output, err = b.run(ctx, nil, "info", "execution_root")
	}
	if err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", target, err, output)
	}
	return filepath.Join(root, path), nil
}
