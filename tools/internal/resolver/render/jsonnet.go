package render

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/jsonnet"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func (j *job) jsonnet(recipe *plan.Jsonnet) ([]manifest.Object, error) {
	substitutions, err := j.substitutions()
	if err != nil {
		return nil, err
	}
	options, err := j.jsonnetOptions(recipe)
	if err != nil {
		return nil, err
	}
	programs, err := jsonnetSources(options.Files, recipe.Srcs)
	if err != nil {
		return nil, err
	}
	var objects []manifest.Object
	for _, program := range programs {
		found, err := jsonnet.Render(program, options)
		if lack, ok := errors.AsType[*jsonnet.EnvironmentError](err); ok {
			return nil, &incompleteError{fmt.Errorf("%w\n%s", err, j.jsonnetAdvice(lack))}
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return substitutions.ApplyToObjects(objects)
}

func (j *job) jsonnetOptions(recipe *plan.Jsonnet) (jsonnet.Options, error) {
	environment := cmp.Or(j.environment, &plan.Environment{})
	locations := map[string]string{}
	for _, file := range slices.Concat(j.recipe.Files, environment.Jsonnet.Files) {
		locations[file.Name()] = j.locate(file)
	}
	var aliases []jsonnet.Alias
	for _, name := range slices.Concat(recipe.Repositories, environment.Jsonnet.Repositories) {
		aliases = append(aliases, jsonnet.Alias(name))
	}
	files := jsonnet.NewDeclared(locations, aliases)
	config, err := jsonnetSources(files, environment.Jsonnet.Srcs)
	if err != nil {
		return jsonnet.Options{}, err
	}
	variables, err := j.jsonnetVariables(recipe.Variables)
	return jsonnet.Options{
		Files:     files,
		Imports:   slices.Concat(recipe.Imports, environment.Jsonnet.Imports),
		Variables: variables,
		Environment: jsonnet.Environment{
			Name:        environment.Name,
			Namespace:   j.namespace,
			KubeVersion: environment.KubeVersion,
			Vars:        j.destination.Vars,
			Config:      config,
			Supplies:    recipe.EnvironmentImports,
		},
	}, err
}

func (j *job) jsonnetVariables(declared []plan.JsonnetVariable) ([]jsonnet.Variable, error) {
	variables := make([]jsonnet.Variable, len(declared))
	for i, given := range declared {
		variable := jsonnet.Variable{Name: given.Name, TopLevel: given.TopLevel, Code: given.Code, Text: given.Text}
		if given.File != nil {
			variable.File = given.File.Name()
		}
		if given.Stamped {
			text, missing := plan.ExpandPlaceholders(given.Text, func(key string) (string, bool) {
				value, found := j.lookup(key)
				return variable.Slot(value), found
			})
			if len(missing) > 0 {
				return nil, j.destination.Missing(fmt.Sprintf("%s[%q]", given.Attribute, given.Name), missing)
			}
			variable.Text = text
		}
		variables[i] = variable
	}
	return variables, nil
}

// jsonnetSources names files, with each directory replaced by the jsonnet and JSON in it.
func jsonnetSources(files jsonnet.Files, srcs []plan.File) ([]string, error) {
	var sources []string
	for _, src := range srcs {
		names, err := files.List(src.Name())
		if err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			return name != src.Name() && !slices.Contains([]string{".json", ".jsonnet"}, path.Ext(name))
		})
		if len(names) == 0 {
			return nil, fmt.Errorf("%s is neither a file nor a directory with .jsonnet or .json files", src.Name())
		}
		sources = append(sources, names...)
	}
	return sources, nil
}

func (j *job) jsonnetAdvice(lack *jsonnet.EnvironmentError) string {
	var need string
	switch lack.Want {
	case jsonnet.WantName:
		need = "one of the names that the jsonnet program expects"
	case jsonnet.WantVariable:
		need = fmt.Sprintf("%q in its `vars`, or --set=%s=VALUE", lack.Key, lack.Key)
	case jsonnet.WantConfig:
		need = fmt.Sprintf("a file in its `jsonnet` with the field %q", lack.Key)
	case jsonnet.WantImport:
		need = fmt.Sprintf("a library in its `jsonnet` whose `imports` lead to %q", lack.Key)
	}
	if j.environment == nil {
		return "Choose an environment, with `environment` or --@rules_k8s_stack//k8s:environment. It needs " + need
	}
	return fmt.Sprintf("The environment %s needs %s", j.environment.Label, need)
}
