package decide

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// readMetadata asks for that of the declared objects and of the removals at once,
// which takes about one request for each kind and namespace.
func (d *decision) readMetadata() {
	declared := make(map[types.UID]bool, len(d.Steps))
	for _, s := range d.Steps {
		if d.Policy.Verb == Delete || d.Policy.Verb == Affected || !s.Served || s.Action == Wait || s.Refusal != nil {
			continue
		}
		meta, err := d.MetadataAt(state.Address{Cluster: s.Cluster, Ref: s.Ref, Labelled: !d.mayLackLabel(s)})
		if d.Fail(s.Explain(err)); meta != nil {
			s.Meta, declared[meta.UID] = meta, s.Held() == nil
			s.Ownership.Recorded = s.recordedOwners()
		}
	}
	for _, s := range d.Removals {
		meta, err := d.Metadata(s.Cluster, s.Ref)
		if d.Fail(s.Explain(err)); !s.HasEndpoint() {
			s.unreachable = d.whyUnreachable(s)
		}
		// One object can have been recorded under another identity: under another API
		// group, or with a namespace, before its kind was known to have none.
		s.Meta, s.movedInRun = meta, s.movedInRun || (meta != nil && declared[meta.UID])
		d.settleFate(s)
	}
}

// mayLackLabel reports whether the decision depends on finding an object that does.
func (d *decision) mayLackLabel(s *Step) bool {
	return d.Policy.Verb == CreateOnly || d.Policy.Verb == Overwrite || len(s.listings) > 0 || s.isCommon() ||
		slices.ContainsFunc(s.Owners, func(o *Owner) bool {
			return o.entries[s.ID] != nil || (len(o.hooks) > 0 && o.Record.Completed == "")
		})
}

// isCommon reports whether a personal run would write outside its own namespace.
func (s *Step) isCommon() bool {
	return s.Unit.Destination.Personal && s.ID.Namespace != s.Unit.Destination.Namespace
}

// compareMetadata sets each step's action with the least evidence that is sure. Where
// that takes the whole object, it asks for it.
func (d *decision) compareMetadata() {
	scalers := where(d.Deletions(), func(s *Step) bool { return s.ID.GroupKind() == manifest.HPA || s.ID.GroupKind() == scaledObject })
	for _, s := range d.Steps {
		s.losesScaler = manifest.Field(s.Manifest.Content, "spec", "replicas") != nil &&
			slices.ContainsFunc(scalers, func(scaler *Step) bool { return scaler.ID.Namespace == s.ID.Namespace })
		switch going := s.Meta == nil || s.Meta.DeletionTimestamp != nil; {
		case s.Action == Wait:
		case d.isExported(s.Unit):
			s.skip("it is exported for Flux or Argo CD to apply")
		case s.Held() != nil:
			s.skip(s.whyHeld())
			s.Refusal = nil // It must not keep other units from being deployed.
		case going && s.MayExpire:
			s.expire()
		case s.Meta == nil:
			s.Action, s.Drift = Create, s.deployed()
		case s.isCommon() && s.Recorded == nil && !d.Policy.Adopt && len(claim.Read(s.Meta.Annotations)) == 0:
			s.skip("it is outside your namespace, and something else installed it; --adopt takes it over")
		case s.Recorded != nil && !going && !s.losesScaler && s.Ownership.Settled(s.Meta.Annotations) && s.isUntouched():
		default:
			if _, _, s.Refusal = s.Ownership.Settle(s.Meta.Annotations); s.Refusal != nil {
				s.Action = Update
			} else if !s.deployed() || !d.isWeighted(s) {
				s.Action, s.Live = Update, d.live(s)
			}
		}
	}
}

func (d *decision) live(s *Step) *manifest.Object {
	live, err := d.Object(s.Cluster, s.Ref)
	d.Fail(s.Explain(err))
	return live
}

func (s *Step) skip(reason string) { s.Action, s.Reason = Skip, reason }

// expire takes a Job that is gone, or going, for one that was never found.
func (s *Step) expire() { s.Action, s.Drift, s.Meta, s.Live = Keep, false, nil, nil }

// isUntouched reports whether nothing that the manifest declares has changed since it was recorded.
func (s *Step) isUntouched() bool {
	entry, meta := s.Recorded, s.Meta
	if entry.UID != meta.UID || entry.ResourceVersion == meta.ResourceVersion {
		return entry.UID == meta.UID
	}
	// The generation covers all but the status and the metadata. Kinds with no status gain nothing
	// by that, and it is among them that it may never move, as a PriorityClass's doesn't.
	declared := s.Manifest.Unstructured()
	return s.Ref.HasStatus && entry.Generation != 0 && entry.Generation == meta.Generation && meta.Labels[claim.ManagedLabel] == "true" &&
		contains(meta.Labels, s.Manifest.Labels()) && contains(meta.Annotations, s.Manifest.Annotations()) &&
		len(declared.GetOwnerReferences()) == 0 &&
		!slices.ContainsFunc(declared.GetFinalizers(), func(name string) bool { return !slices.Contains(meta.Finalizers, name) })
}

func contains(live, declared map[string]string) bool {
	for key, value := range declared {
		if found, ok := live[key]; !ok || found != value {
			return false
		}
	}
	return true
}

// compareContent looks again at the updates: by the whole object and, if that leaves it open, by a dry run.
func (d *decision) compareContent() {
	for _, s := range d.Steps {
		switch {
		case s.Action != Update || s.Refusal != nil:
		case diff.IsGoing(s.Live) && s.MayExpire:
			s.expire()
		case s.Live == nil:
			s.Action, s.Drift = Create, s.deployed()
		default:
			s.Drift = s.deployed() || s.EditedByHand
			d.verify(s)
		}
	}
}

func (d *decision) verify(s *Step) {
	// A Secret's mark doesn't cover its values, so only the records tell another owner's write from a hand edit.
	fingerprint := diff.Fingerprint(s.Live)
	if len(s.listings.owners(func(entry state.Entry) bool { return entry.Hash != s.Hash && entry.Fingerprint == fingerprint })) > 0 {
		s.Ownership.Applied = false
	}
	ownership, annotations := s.Ownership.Against(s.Live, s.Manifest), s.Live.Annotations()
	if _, _, s.Refusal = ownership.Settle(annotations); !ownership.Settled(annotations) || diff.IsGoing(s.Live) {
		return
	}
	asRecorded := s.Recorded != nil && s.Recorded.UID == s.Live.Unstructured().GetUID() && s.Recorded.Fingerprint == fingerprint
	if !asRecorded || s.losesScaler {
		would, err := d.would(s)
		if errors.Is(err, diff.ErrGone) {
			s.expire()
		}
		if err != nil || would.Action != diff.Unchanged {
			return // The phase dryRun makes what it can of an error.
		}
		s.Live = would.Before
	}
	s.Action, s.verified, s.Drift = Keep, true, false
}

// createOrReplace adds what sets those two verbs apart from an apply.
func (d *decision) createOrReplace() {
	verb := d.Policy.Verb
	if verb != CreateOnly && verb != Overwrite {
		return
	}
	own := graph.Reach(graph.Own, d.Root)
	for stage := range d.Policy.Finished {
		for _, unit := range stage.Units {
			own[unit] = false
		}
	}
	for _, s := range d.Steps {
		switch {
		case s.Refusal != nil || !slices.ContainsFunc(s.Owners, func(o *Owner) bool { return own[o.Node] }):
		case verb == CreateOnly && s.Meta != nil && (s.Owners[0].entries[s.ID] == nil || s.Owners[0].Record.Finished()):
			s.Refusal = errors.New("it already exists; use `apply` to update it")
		case verb == Overwrite && s.Meta == nil:
			s.Refusal = errors.New("it doesn't exist; use `apply` or `create` to make it")
		case verb == Overwrite && s.Action != Skip:
			s.Action, s.Overwrite = Replace, true
		}
	}
}
