package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/preview"
	"rules_k8s_stack/tools/internal/applier/report"
	"rules_k8s_stack/tools/internal/applier/store"
)

// looksByID reports whether the cluster alone says what the target is.
func (in *invocation) looksByID() bool { return in.id != "" && len(in.files) == 0 }

// lookAt loads the target of a verb that only reads.
func (in *invocation) lookAt(ctx context.Context) (*load.Target, error) {
	if !in.looksByID() {
		return in.connect(ctx)
	}
	home, err := in.home(ctx)
	if err != nil {
		return nil, err
	}
	source, err := in.deployedSource(ctx, home)
	if err != nil {
		return nil, err
	}
	t, err := in.loadStored(ctx, source, in.selection)
	if err != nil {
		return nil, err
	}
	if in.result.Title = t.Root.Name(); in.result.Unknown != nil {
		return t, nil
	}
	return t, t.MaskDeployed(ctx)
}

func (in *invocation) deployedSource(ctx context.Context, home load.Home) (load.Source, error) {
	applied, err := home.LastApplied(ctx, in.id)
	if store.IsHidden(err) && in.verb.name != "show" {
		return in.labelledSource(ctx, home, err)
	}
	if err != nil {
		return nil, err
	}
	for _, ref := range applied.Elsewhere {
		if ref.Server != "" {
			in.printer.Warn("%s is left out, since it is in namespace %q of the cluster at %s", ref.ID, ref.Namespace, ref.Server)
		} else {
			in.printer.Warn("%s is left out, since its record is in another namespace; to see it, run `%s`",
				ref.ID, in.deploy.Command.ForRecord(ref.ID, ref.Namespace, in.verb.name))
		}
	}
	return load.Live{LastApplied: applied}, nil
}

func (in *invocation) labelledSource(ctx context.Context, home load.Home, hidden error) (load.Source, error) {
	labelled, err := home.Labelled(ctx, in.id)
	if err != nil || labelled.IsEmpty() {
		return nil, cmp.Or(err, hidden)
	}
	in.result.Unknown = []string{"missing", "drift", "holds"}
	in.printer.Warn("you may not read the records, which are Secrets, so this shows the objects with the label k8s-stack/managed; " +
		"missing objects, drift and holds are unknown")
	if len(labelled.Unlisted) > 0 {
		in.printer.Warn("left out, since you may not read them: %s", strings.Join(labelled.Unlisted, ", "))
	}
	if labelled.All {
		in.printer.Warn("without the records it is unknown which objects belong to %s, so this shows all labelled objects in namespace %q", in.id, home.Namespace)
	}
	return labelled, nil
}

func (in *invocation) survey(ctx context.Context) (*preview.Survey, error) {
	t, err := in.lookAt(ctx)
	if err != nil {
		return nil, err
	}
	return preview.NewSurvey(ctx, t, in.printer)
}

func status(ctx context.Context, in *invocation) error {
	findings, err := parseFindings(in.failOn)
	if err != nil {
		return err
	}
	t, err := in.lookAt(ctx)
	if err != nil {
		return err
	}
	err = in.judge(ctx, t)
	in.printer.Status(t.Stages, &in.result)
	in.printer.Experiments(&in.result, true)
	in.printer.Freezes(&in.result)
	in.differs = slices.ContainsFunc(findings, in.result.Finds)
	// A scheduled check must not pass for want of a right.
	if err == nil && !in.differs && slices.Contains(in.result.Unknown, event.UnknownHealth) {
		return t.Root.Errorf("its health is unknown, since you may not read all of its objects; " +
			"ask for the right to get and list them, or select the rest with --only")
	}
	if err == nil && !in.differs && in.result.Unknown != nil && len(in.failOn) > 0 &&
		slices.ContainsFunc(findings, func(finding event.Finding) bool { return finding != event.Unready }) {
		return errors.New("without the right to list Secrets, --fail-on can only check `unready`; ask for that right, or pass --fail-on=unready")
	}
	return err
}

func parseFindings(lists []string) (findings []event.Finding, err error) {
	if len(lists) == 0 {
		return []event.Finding{event.Drifted, event.Pending}, nil
	}
	for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		name = strings.TrimSpace(name)
		if err := oneOf("fail-on", name, string(event.Drifted), string(event.Pending), string(event.Unready)); err != nil {
			return nil, err
		}
		findings = append(findings, event.Finding(name))
	}
	return findings, nil
}

// judge compares with the sources if there are any and the user may read the records.
func (in *invocation) judge(ctx context.Context, t *load.Target) error {
	if in.deploy.Verb = decide.Status; !in.looksByID() {
		p, err := in.preview(ctx, t, in.deploy)
		if err == nil {
			return p.Status(ctx, in.deploy.Settle, &in.result)
		}
		if !store.IsHidden(err) {
			return err
		}
		in.result.Unknown = []string{"pending", "drift", "holds"}
		in.printer.Warn("you may not read the records, which are Secrets, so pending changes, drift and holds are unknown")
	}
	survey, err := preview.NewSurvey(ctx, t, in.printer)
	if err != nil {
		return err
	}
	return survey.Health(ctx, in.deploy.Settle, &in.result)
}

func describe(ctx context.Context, in *invocation) error {
	survey, err := in.survey(ctx)
	if err != nil {
		return err
	}
	// A comment folds each description away.
	inFull := in.selectsParts() || in.output == "markdown"
	if err := survey.Describe(ctx, inFull, &in.result); err != nil {
		return err
	}
	in.printer.Descriptions(&in.result)
	return nil
}

// showDeployed always masks, unlike a `show` of sources: whoever has those has the values already.
func showDeployed(ctx context.Context, in *invocation) error {
	if in.objectsOnly {
		return fmt.Errorf("%s needs the manifests; add -f, or run `%s`", in.verb.name, in.deploy.Command.For("show"))
	}
	survey, err := in.survey(ctx)
	if err != nil {
		return err
	}
	if in.output == "markdown" {
		return in.printFenced(survey.Manifests())
	}
	in.printedData = true
	return report.Objects(in.streams.Out, in.output, survey.Manifests())
}
