package cli

import (
	"errors"
	"strings"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// pathFlag is a file's path. An empty one, from an unset variable, must not pass for no flag.
type pathFlag string

func (p *pathFlag) String() string { return string(*p) }
func (p *pathFlag) Type() string   { return "file" }

func (p *pathFlag) Set(value string) error {
	if value == "" || value == "-" {
		return errors.New("it takes a file's path; is a variable unset?")
	}
	*p = pathFlag(value)
	return nil
}

// followPlan makes --plan one of the run's checks.
func (in *invocation) followPlan() error {
	if in.plan == "" {
		return nil
	}
	if in.dryRun == "client" {
		return errors.New("--plan is checked against the cluster; use --dry-run=server")
	}
	planned, err := preview.ReadPlan(userPath(string(in.plan)))
	if err == nil {
		in.deploy.Check = planned.Check
	}
	return err
}

// printMasked prints the objects for a comment, which many more people read than a terminal.
func (in *invocation) printMasked(t *load.Target) error {
	objects := t.Objects()
	for i, object := range objects {
		objects[i].Content = t.Secrets.Object(object.Content)
	}
	return in.printFenced(objects)
}

func (in *invocation) printFenced(objects []manifest.Object) error {
	var text strings.Builder
	if err := manifest.WriteYAML(&text, objects); err != nil {
		return err
	}
	return in.printer.Text("yaml", text.String())
}
