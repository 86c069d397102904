package cli

import (
	"context"
	"errors"
	"fmt"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/resolver/crossref"
	"rules_k8s_stack/tools/internal/resolver/validate"
	"rules_k8s_stack/tools/internal/spec/graph"
)

func validateObjects(ctx context.Context, in *invocation) error {
	if in.server {
		return in.validateOnServer(ctx)
	}
	release, err := validate.ParseRelease(in.kubeVersion, "--kube-version")
	if err != nil {
		return err
	}
	t, err := in.load(ctx, true)
	if err != nil {
		return err
	}
	v := validation{Target: t, release: release}
	failures, err := in.runValidation(ctx, &v)
	for _, warning := range v.warnings {
		in.printer.Warn("%s", t.Secrets.Text(warning.Error()))
	}
	for _, failure := range failures {
		outcome := event.NewObject(failure.Unit, failure.APIVersion, failure.ID, event.Failed)
		in.result.Objects = append(in.result.Objects, outcome.Fail(failure))
	}
	if err := errors.Join(in.result.Failure(), err); err != nil {
		return err
	}
	in.printer.Note("%d objects are valid", v.checked)
	if v.withoutCRD > 0 {
		in.printer.Note("%d of them are of kinds that no CRD here defines, so only their metadata was checked; try --server", v.withoutCRD)
	}
	if v.exempt > 0 {
		in.printer.Note("%d more were skipped, since validation is turned off for them", v.exempt)
	}
	return nil
}

// validateSetValues makes the build's checks on what the build has not seen, for a verb
// that deploys the objects, hands them on, or foretells that.
func (in *invocation) validateSetValues(ctx context.Context, t *load.Target) error {
	if len(in.overrides.Set) == 0 || (!in.verb.pushes && in.verb.name != "diff") {
		return nil
	}
	failures, err := in.runValidation(ctx, &validation{Target: t})
	for _, failure := range failures {
		err = errors.Join(err, failure)
	}
	if len(failures) > 0 {
		err = fmt.Errorf("%w\nThe values of --set cause this. If the cluster does accept the object, annotate it with %s: \"false\", "+
			"or set `validate = False` on its target", err, validate.Annotation)
	}
	if err != nil {
		return t.Secrets.Error(err)
	}
	return nil
}

func (in *invocation) validateOnServer(ctx context.Context) error {
	if in.kubeVersion != "" {
		return errors.New("--kube-version is for the offline check; with --server the cluster's own version counts")
	}
	if err := in.foretell(ctx, false); err != nil {
		return err
	}
	judged, unchecked := 0, 0
	for _, object := range in.result.Objects {
		if object.Unchecked != "" {
			unchecked++
		} else if object.Action != event.Skipped && object.Action != event.Pruned {
			judged++
		}
	}
	if unchecked == 0 {
		in.printer.Note("the server accepts all %d objects", judged)
	} else {
		in.printer.Warn("the server checked only %d of %d objects, and refused none of those; "+
			"`validate` without --server checks all offline",
			judged, judged+unchecked)
	}
	return nil
}

// validation is the offline check of a target.
type validation struct {
	*load.Target
	// release, if set, beats the environments'.
	release validate.Release

	checked, exempt, withoutCRD int
	warnings                    []validate.Failure
	// ruleChecks is what run leaves for the resolver.
	ruleChecks []validate.RuleCheck
}

func (in *invocation) runValidation(ctx context.Context, v *validation) ([]validate.Failure, error) {
	failures, err := v.run()
	broken, unchecked := in.checkRules(ctx, v.ruleChecks)
	return validate.ByObject(append(failures, broken...)), errors.Join(err, unchecked)
}

func (v *validation) noteRules(summary validate.Summary) {
	if check := summary.RuleCheck(); len(check.Resources) > 0 {
		v.ruleChecks = append(v.ruleChecks, check)
	}
}

func (v *validation) run() (failures []validate.Failure, err error) {
	var clusters []graph.Cluster
	summaries := map[graph.Cluster][]validate.Summary{}
	for _, node := range v.Units() {
		unit, err := v.unit(node)
		if err != nil {
			return nil, err
		}
		summary, found, err := validate.Check(unit)
		if err != nil {
			return nil, err
		}
		v.noteRules(summary)
		if summaries[node.Cluster()] == nil {
			clusters = append(clusters, node.Cluster())
		}
		summaries[node.Cluster()], failures = append(summaries[node.Cluster()], summary), append(failures, found...)
	}
	for _, cluster := range clusters {
		joined, found, err := validate.Join(summaries[cluster]...)
		if err != nil {
			return nil, err
		}
		v.noteRules(joined)
		v.withoutCRD, failures = v.withoutCRD+len(joined.Open), append(failures, found...)
	}
	for _, node := range v.Nodes {
		if v.Mode(node) == graph.Write {
			err = errors.Join(err, validate.ReadyWhen(node.Name(), node.Declared.ReadyWhen))
		}
	}
	references := crossref.Check(v.Units(), v.Writes)
	v.warnings = references.Warnings
	return append(failures, references.Failures...), err
}

func (v *validation) unit(node *graph.Node) (unit validate.Unit, err error) {
	unit = validate.Unit{
		Label: node.Name(), Objects: node.Objects, Release: v.release, Deferred: len(node.Rendered.Deferred) > 0,
		Checks: func(object manifest.Object) bool {
			return v.Writes(node, object) && !node.Declared.SkipValidation && !validate.IsExempt(object)
		},
	}
	for _, object := range node.Objects {
		if unit.Checks(object) {
			v.checked++
		} else if v.Writes(node, object) {
			v.exempt++
		}
	}
	if environment := node.Environment; environment != nil && v.release == (validate.Release{}) {
		if unit.Release, err = validate.ParseRelease(environment.KubeVersion, "the kube_version of "+environment.Label); err != nil {
			return unit, err
		}
	}
	if node.Declared.Recipe == nil {
		unit.Sources = func(name string) string { return name } // With -f, a file's name is its path.
		return unit, nil
	}
	unit.Sources, err = validate.SourcesOf(*node.Declared.Recipe, v.Source.Locate)
	return unit, err
}
