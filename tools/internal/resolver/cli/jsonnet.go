package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"rules_k8s_stack/tools/internal/base/usage"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/jsonnet"
)

func jsonnetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "jsonnet FILE",
		Short: "Print the objects that a jsonnet program gives",
		Example: `  resolver jsonnet main.jsonnet -J vendor --ext-str tag=v1
  resolver jsonnet main.jsonnet --environment prod -n shop --set replicas=6`,
		Args: cobra.ExactArgs(1),
	}
	options := jsonnet.Options{Files: jsonnet.Disk{}}
	flags := command.Flags()
	jpath := flags.StringArrayP("jpath", "J", nil, "a `directory` to search for imports; the last wins")
	for _, flag := range []variableFlag{
		{name: "ext-str", short: "V"}, {name: "ext-code"}, {name: "ext-str-file"}, {name: "ext-code-file"},
		{name: "tla-str", short: "A"}, {name: "tla-code"}, {name: "tla-str-file"}, {name: "tla-code-file"},
	} {
		flag.into = &options.Variables
		flags.VarP(flag, flag.name, flag.short, flag.usage())
	}
	flags.StringVar(&options.Environment.Name, "environment", "", "the environment's `name`")
	flags.StringVar(&options.Environment.KubeVersion, "kube-version", "", "the environment's Kubernetes `version`")
	namespace := flags.StringP("namespace", "n", "default", "the environment's `namespace`")
	set := flags.StringArray("set", nil, "one of the environment's vars, as `KEY=VALUE`")
	config := flags.StringArray("config", nil, "a `file` to add to the environment's config")

	usage.Common(command, "jpath", "ext-str", "tla-str", "environment", "namespace", "set", "output")
	return printing(command, func(args []string) ([]manifest.Object, error) {
		file := filepath.ToSlash(args[0])
		options.Imports = append(jsonnet.ProjectImports(file), withSlashes(*jpath)...)
		options.Environment.Config = withSlashes(*config)
		options.Environment.Namespace = func() string { return *namespace }
		options.Environment.Vars = map[string]string{}
		for _, setting := range *set {
			key, value, found := strings.Cut(setting, "=")
			if !found || key == "" {
				return nil, fmt.Errorf("--set takes KEY=VALUE, not %q", setting)
			}
			options.Environment.Vars[key] = value
		}
		return jsonnet.Render(file, options)
	})
}

func withSlashes(paths []string) []string {
	for i := range paths {
		paths[i] = filepath.ToSlash(paths[i])
	}
	return paths
}

// variableFlag is one of the jsonnet command's eight flags for variables, whose
// name says what it does.
type variableFlag struct {
	name, short string
	into        *[]jsonnet.Variable
}

func (f variableFlag) has(word string) bool { return strings.Contains(f.name, word) }

func (f variableFlag) usage() string {
	role, form := "an external variable", "a string"
	if f.has("tla") {
		role = "a top-level argument"
	}
	if f.has("code") {
		form = "code"
	}
	return role + ", as " + form
}

func (variableFlag) String() string { return "" }

func (f variableFlag) Type() string {
	if f.has("file") {
		return "NAME=FILE"
	}
	return "NAME[=VALUE]"
}

func (f variableFlag) Set(argument string) error {
	name, value, given := strings.Cut(argument, "=")
	if name == "" || (f.has("file") && value == "") {
		return fmt.Errorf("write %s", f.Type())
	}
	if !given {
		if value, given = os.LookupEnv(name); !given {
			return fmt.Errorf("write %s=VALUE, or export %s", name, name)
		}
	}
	variable := jsonnet.Variable{Name: name, TopLevel: f.has("tla"), Code: f.has("code"), Text: value}
	if f.has("file") {
		variable.Text, variable.File = "", filepath.ToSlash(value)
	}
	*f.into = append(*f.into, variable)
	return nil
}
