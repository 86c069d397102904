package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/configref"
)

// revisionKinds keep the pod templates that `kubectl rollout undo` goes back to.
var revisionKinds = []schema.GroupKind{manifest.ReplicaSet, {Group: "apps", Kind: "ControllerRevision"}}

// spareReferenced keeps hashed configuration for as long as a workload could be rolled back to it.
func (d *decision) spareReferenced() {
	for _, s := range where(d.Deletions(), func(s *Step) bool { return configref.IsHashed(s.ID, s.Meta.Annotations) }) {
		for _, kind := range revisionKinds {
			revisions, err := d.List(s.Cluster, kind, s.ID.Namespace)
			i := slices.IndexFunc(revisions, func(revision manifest.Object) bool {
				return slices.Contains(configref.Uses(revision), s.ID) && !d.goesWithItsOwner(revision)
			})
			switch {
			case apierrors.IsForbidden(err):
				d.spare(s, "a ReplicaSet or ControllerRevision may refer to it, and you may not list those")
			case i >= 0 && s.Action == Remove:
				d.spare(s, fmt.Sprintf("%s %s still refers to it", kind.Kind, revisions[i].Name()))
			default:
				d.Fail(s.Explain(err))
			}
		}
	}
}

func (d *decision) goesWithItsOwner(revision manifest.Object) bool {
	owner := metav1.GetControllerOf(revision.Unstructured())
	return owner != nil && slices.ContainsFunc(d.Removals, func(s *Step) bool { return s.Action == Remove && s.Meta.UID == owner.UID })
}

// NotRestarted returns a warning for each ConfigMap or Secret whose content a run
// changes while pods that use it keep running.
func (c *ChangeSet) NotRestarted(in *state.Inquiry, outcomes []event.Object) (warnings []string) {
	configs := where(c.Steps, func(s *Step) bool { return s.Live != nil && configref.IsConfig(s.ID) })
	if len(configs) == 0 {
		return nil
	}
	byName := make(map[manifest.ID]*event.Object, len(outcomes))
	for i, outcome := range outcomes {
		byName[manifest.ID{Kind: outcome.Kind, Namespace: outcome.Namespace, Name: outcome.Name}] = &outcomes[i]
	}
	outcomeOf := func(id manifest.ID) *event.Object {
		id.Group = ""
		return cmp.Or(byName[id], &event.Object{})
	}
	workloads := map[home][]manifest.Object{}
	for _, s := range configs {
		action := outcomeOf(s.ID).Action
		if (action != event.Configured && action != event.Replaced) ||
			configref.ContentDigest(*s.Live) == configref.ContentDigest(s.Manifest) {
			continue
		}
		at := home{s.Cluster.Server, s.ID.Namespace}
		if _, known := workloads[at]; !known {
			workloads[at] = where(c.objectsBeside(in, s), configref.Rolls)
		}
		stale := map[string]bool{}
		advice := "restart_on_config acts only when the source has changed and the apply includes them, so run `restart` on their target"
		for _, workload := range workloads[at] {
			outcome := outcomeOf(workload.ID())
			fresh := len(outcome.Restarts) > 0 || outcome.Action == event.Created || outcome.Action == event.Pruned
			if !fresh && slices.Contains(configref.Uses(workload), s.ID) {
				stale[strings.ToLower(workload.GroupKind().Kind)+"/"+workload.Name()] = true
				if !configref.Follows(workload, s.ID) {
					advice = "run `restart` on their target, or apply them with `restart_on_config = True`"
				}
			}
		}
		if len(stale) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s changes, but the pods of %s, which use it, are not restarted; %s",
				s.Unit.Name(), s.ID, strings.Join(slices.Sorted(maps.Keys(stale)), ", "), advice))
		}
	}
	return warnings
}

// objectsBeside returns the selected objects in a step's cluster, and the other workloads that the
// records name in its namespace. Listing them all would cost most in a large namespace of many teams.
func (c *ChangeSet) objectsBeside(in *state.Inquiry, s *Step) (objects []manifest.Object) {
	for _, other := range c.Steps {
		if other.Cluster.Server == s.Cluster.Server {
			objects = append(objects, other.Manifest)
		}
	}
	var others []api.Ref
	for _, record := range s.Owners[0].Records.All {
		for _, entry := range record.Objects {
			if entry.Namespace == s.ID.Namespace && manifest.IsWorkload(entry.GroupKind()) && c.find(s.Cluster, entry.ID) == nil {
				others = append(others, s.Cluster.Ref(entry.ID))
			}
		}
	}
	const maxRead = 500
	for _, ref := range where(others, func(ref api.Ref) bool { return ref.Resource.Resource != "" && len(others) <= maxRead }) {
		// If they cannot be read, the graph's are still named.
		if live, _ := state.Ask(in, state.ObjectAt{Address: state.Address{Cluster: s.Cluster, Ref: ref, Labelled: true}}); live != nil {
			objects = append(objects, *live)
		}
	}
	return objects
}
