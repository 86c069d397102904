package ready

import (
	"cmp"

	"rules_k8s_stack/tools/internal/object/health"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Rule says when one object is ready.
type Rule struct {
	ready, failed *health.Expression
	waits         bool
	// toCompletion asks more of a Pod than that it runs, and of a Job than that it is suspended.
	toCompletion bool
}

// NewRule returns the rule for a declared object. readyWhen is a stack's attribute,
// which the object's own annotation beats.
func NewRule(object manifest.Object, readyWhen map[string]string) (rule Rule, err error) {
	source := object.Annotation(health.ReadyWhenAnnotation)
	for _, key := range Keys(object.ID()) {
		source = cmp.Or(source, readyWhen[key])
	}
	if rule.ready, err = health.CompileExpression(source); err != nil {
		return Rule{}, err
	}
	if rule.failed, err = health.CompileExpression(object.Annotation(health.FailedWhenAnnotation)); err != nil {
		return Rule{}, err
	}
	rule.waits = rule.ready != nil || rule.failed != nil || MayWait(object.GroupKind())
	return rule, nil
}

// Keys returns the keys of ready_when that match an object, the most specific first.
func Keys(id manifest.ID) []string {
	return []string{id.Kind + "/" + id.Name, id.GroupKind().String(), id.Kind}
}

// ForHook returns Helm's rule for a hook: Jobs and Pods run to their end, and
// nothing else is waited for.
func (r Rule) ForHook(object manifest.Object) Rule {
	kind := object.GroupKind()
	r.toCompletion = kind == manifest.Pod || kind == manifest.Job
	r.waits = r.ready != nil || kind == manifest.Job || kind == manifest.Pod
	return r
}

// Waits reports whether the object can be anything but ready once it exists.
func (r Rule) Waits() bool { return r.waits }

// Judge looks at the object alone, not at its pods.
func (r Rule) Judge(live *manifest.Object) Verdict { return r.report(live).Verdict }

// report is the verdict, with what time may change about that on a custom resource.
func (r Rule) report(live *manifest.Object) health.Report {
	verdict, decided := r.byExpressions(live)
	switch kind := live.GroupKind(); {
	case decided:
	case live.Unstructured().GetDeletionTimestamp() != nil && kind != manifest.Job:
		verdict = waiting("it is being deleted")
	case !manifest.IsBuiltin(kind):
		return health.Judge(live)
	default:
		if verdict = judgeBuiltin(live); r.toCompletion && verdict.State == Ready {
			verdict = judgeCompletion(live)
		}
	}
	return health.Report{Verdict: verdict}
}

// byExpressions reports whether the rule decides without knowing the object's kind.
func (r Rule) byExpressions(live *manifest.Object) (_ Verdict, decided bool) {
	if !r.waits {
		return isReady, true
	}
	// A status that describes the previous spec says nothing about this one.
	if (r.ready != nil || r.failed != nil) && health.Behind(live) {
		return notSeen, true
	}
	if r.failed != nil {
		if failed, _ := r.failed.Evaluate(live); failed {
			return Verdict{State: Failed, Reason: r.failed.Source + " is true"}, true
		}
	}
	if r.ready == nil {
		return Verdict{}, false
	}
	// A field that is missing now may yet appear.
	switch ready, err := r.ready.Evaluate(live); {
	case err != nil:
		return waiting("%s: %v", r.ready.Source, err), true
	case !ready:
		return waiting("%s is false", r.ready.Source), true
	default:
		return isReady, true
	}
}

// judgeCompletion asks of a ready Pod or Job that it has run to its end.
func judgeCompletion(live *manifest.Object) Verdict {
	switch kind := live.GroupKind(); {
	case kind == manifest.Pod && manifest.String(live.Content, "status", "phase") != "Succeeded":
		return waiting("the pod has not finished")
	case kind == manifest.Job && condition(live, "Complete")["status"] != "True":
		return waiting("the Job is suspended")
	default:
		return isReady
	}
}
