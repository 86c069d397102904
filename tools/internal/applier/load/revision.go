package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// Revision is the Source of a rollback: the graph as it was before some runs, with only those units selected that they changed.
type Revision struct {
	// To is the revision to go back to. If it is another target's, Run is its name.
	To  state.Revision
	Run string

	wish Wish
	// back is set along with Run. All runs after it are undone in the records with the ids in own.
	back *state.Run
	own  map[string]bool
	// undoneRollback names another target's rollback that is undone unasked.
	undoneRollback string
	// home is where root, the target's record, is kept.
	home   plan.Destination
	locate plan.Locator
	root   *state.Record
	// parts are keyed by namespace and server. unreached holds the nodes that are in none of them.
	parts     map[state.Ref]*Part
	unreached []state.Ref
	stored    map[state.Ref]*stored
	nodes     map[*graph.Node]*stored
}

// stored is a node as it was, and what its record says now.
type stored struct {
	state.Node
	part *Part
	// record is nil if the node is no longer deployed.
	record   *state.Record
	versions state.Versions
	// taken is the version that Node is from, unless that is To's own snapshot. superseding has replaced the undone runs' work.
	taken, superseding *state.Version
	// lost says why the version to restore is not to be had, and isNew is set if there never was one.
	lost  string
	isNew bool
	// changed is set if an undone run changed it.
	changed, restored bool
	// left is set if it is not restored though it differs, and forceable if --only would change that.
	left, forceable bool
	values          map[manifest.ID]state.Values
	renamesSecret   bool
}

// ReadRevision returns what a rollback of the target with an id in home restores.
func ReadRevision(ctx context.Context, home Home, id string, wish Wish) (*Revision, error) {
	records, root, err := home.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	at := Part{Destination: home.Destination(), Records: records.Records(), Shelf: home.shelf(ctx, records.Records())}
	r, err := NewRevision(root, wish, at, home.Locate)
	if err != nil {
		return nil, err
	}
	for _, pointer := range r.To.Snapshots {
		if err := r.read(ctx, home, records, pointer); err != nil {
			return nil, fmt.Errorf("revision %d of %s: %w", r.To.Number, id, err)
		}
	}
	return r, cmp.Or(r.Resolve(), ctx.Err())
}

// NewRevision is ReadRevision with no I/O of its own. Each of To.Snapshots has yet to be given to Add, and then Resolve is due.
func NewRevision(root *state.Record, wish Wish, home Part, locate plan.Locator) (*Revision, error) {
	r := &Revision{
		wish: wish, own: map[string]bool{}, home: home.Destination, locate: locate, root: root,
		parts: map[state.Ref]*Part{}, stored: map[state.Ref]*stored{}, nodes: map[*graph.Node]*stored{},
	}
	if err := r.choose(home.Records, home.Shelf); err != nil {
		return nil, fmt.Errorf("%s: %w", plan.ShortLabel(cmp.Or(root.Label, root.ID)), err)
	}
	home.Pointer.Namespace = r.home.Namespace
	return r, r.Add(home)
}

func (r *Revision) self() state.Ref { return state.Ref{ID: r.root.ID, Namespace: r.home.Namespace} }

// Name is To as messages call it.
func (r *Revision) Name() string { return cmp.Or(r.Run, fmt.Sprintf("revision %d", r.To.Number)) }

// Earlier returns the number of the last good revision before To, or 0 if that cannot be restored or To is a rollback.
func (r *Revision) Earlier() int {
	if r.back != nil || r.To.IsRollback() {
		return 0
	}
	through := slices.IndexFunc(r.root.History, func(revision state.Revision) bool { return revision.Number == r.To.Number })
	if earlier := r.root.History[:through].LastGood(); earlier.CanBeRestored() {
		return earlier.Number
	}
	return 0
}

func (r *Revision) read(ctx context.Context, home Home, records *store.Store, pointer state.Snapshot) error {
	place, err := home.Visit(pointer.Server, pointer.Context, pointer.Namespace)
	if err != nil {
		return err
	}
	if pointer.Server != "" || pointer.Namespace != home.Namespace {
		if records, err = store.Open(ctx, place.Client, place.Namespace); err != nil {
			return err
		}
	}
	target := state.Ref{ID: r.root.ID, Namespace: home.Namespace, Server: home.Client.Server}
	nodes, err := store.NewArchive(place.Client, place.Namespace, target).Read(ctx, pointer)
	if err != nil {
		return err
	}
	return r.Add(Part{
		Pointer: pointer, Nodes: nodes, Destination: place.Destination(), Records: records.Records(), HomeServer: home.Client.Server,
		Shelf: place.shelf(ctx, records.Records()),
	})
}

// Part is what one namespace has of a revision.
type Part struct {
	Pointer state.Snapshot
	Nodes   []state.Node
	// Destination leads to the namespace, and Records are those that it has now.
	Destination plan.Destination
	Records     state.Records
	// HomeServer is that of the target's own record.
	HomeServer string
	Shelf      Shelf

	// self is how those records point to the target that is rolled back.
	self state.Ref
}

// Add gives the revision one of its snapshots.
func (r *Revision) Add(part Part) error {
	if part.self = r.self(); part.Pointer.Server != "" {
		part.self.Server = part.HomeServer
	}
	r.parts[state.Ref{Namespace: part.Pointer.Namespace, Server: part.Pointer.Server}] = &part
	for _, node := range part.Nodes {
		record, err := part.Records.Find(node.ID)
		if err != nil {
			return err
		}
		ref := state.Ref{ID: node.ID, Namespace: part.Pointer.Namespace, Server: part.Pointer.Server}
		r.stored[ref] = &stored{Node: node, part: &part, record: record}
	}
	return nil
}

// From is the latest revision, which the rollback undoes.
func (r *Revision) From() int { return r.root.Revision }

// FromRollback reports whether that revision is itself a rollback.
func (r *Revision) FromRollback() bool {
	latest := r.root.History.Latest()
	return latest != nil && latest.IsRollback()
}

// Caution says why To may not be what someone meant who named no revision, or returns "".
func (r *Revision) Caution() string {
	const further = "To go further back, name a revision; `history` lists them"
	switch {
	case r.undoneRollback != "" && r.isAllInPlace(), r.repeatsWhatIsDeployed() && len(r.Exceptions()) > 0:
		return "the version that this rollback restores is already deployed. " + further
	case r.undoneRollback != "":
		return fmt.Sprintf("this undoes the rollback %s. %s", r.undoneRollback, further)
	case r.repeatsWhatIsDeployed():
		return fmt.Sprintf("revision %d is already deployed. %s", r.To.Number, further)
	case r.undoesRollback():
		return fmt.Sprintf("this undoes the rollback of revision %d. %s", r.root.History.Latest().Number, further)
	default:
		return ""
	}
}

func (r *Revision) isAllInPlace() bool {
	for _, node := range r.stored {
		if node.restored && !r.isInPlace(node) {
			return false
		}
	}
	return true
}

// Exceptions tells of each unit that the rollback leaves with a later version than To's, from another target.
func (r *Revision) Exceptions() (clauses []string) {
	for node, own := range r.nodes {
		version := own.versions.LastGood()
		if own.restored {
			version = own.versions.Before(r.undoneIn(own))
		}
		if node.IsUnit() && version != nil && version.Target != own.part.self && version.After(r.To) {
			clauses = append(clauses, node.Name()+" is as "+own.part.Records.NameOf(version.Run, own.part.Shelf.Namespace)+" left it")
		}
	}
	slices.Sort(clauses)
	return clauses
}

// Left names what the undone runs changed and the rollback leaves, and those among them that --only would restore.
func (r *Revision) Left() (all, forceable []string) {
	for node, own := range r.nodes {
		if own.left {
			all = append(all, node.Name())
		}
		if own.forceable {
			forceable = append(forceable, node.Name())
		}
	}
	slices.Sort(all)
	slices.Sort(forceable)
	return all, forceable
}

// Retired names the dependencies that ran on after To, though no group had them any more, and that an undone run has pruned.
// To has no manifests of them.
func (r *Revision) Retired() (names []string) {
	gone, droppedSince := map[string]state.Stray{}, map[string]bool{}
	for _, revision := range r.undoneRevisions() {
		for _, stray := range revision.Dropped {
			_, wasBack := gone[stray.ID]
			droppedSince[stray.ID] = !wasBack
			delete(gone, stray.ID)
		}
		for _, stray := range revision.Retired {
			if !droppedSince[stray.ID] && (r.back == nil || r.own[stray.Group]) {
				gone[stray.ID] = stray
			}
		}
	}
	for _, node := range r.nodes {
		if delete(gone, node.ID); node.record != nil {
			for _, child := range node.record.Children() { // It has been deployed again.
				delete(gone, child.ID)
			}
		}
	}
	for _, stray := range gone {
		names = append(names, stray.Name)
	}
	slices.Sort(names)
	return names
}

// undoneRevisions returns the good ones after To, oldest first. If To is another target's, so may they be.
func (r *Revision) undoneRevisions() (undone state.History) {
	records := []*state.Record{r.root}
	if r.back != nil {
		records = r.parts[state.Ref{Namespace: r.home.Namespace}].Records.All
	}
	compare := func(a, b state.Revision) int { return a.RunOf(r.self()).Compare(b.RunOf(r.self())) }
	for _, record := range records {
		for _, revision := range record.History {
			if revision.Outcome == state.Succeeded && compare(revision, r.To) > 0 {
				undone = append(undone, revision)
			}
		}
	}
	slices.SortStableFunc(undone, compare)
	return undone
}

// Address returns the id of the target, and the namespace of its record.
func (r *Revision) Address() (id, namespace string) { return r.root.CurrentID(), r.home.Namespace }

// stepsBackFromSuccess reports whether nobody named To, and the latest revision succeeded.
func (r *Revision) stepsBackFromSuccess() bool {
	return r.wish.Number == 0 && r.back == nil && r.root.History.Latest().Outcome == state.Succeeded
}

func (r *Revision) isDeployed() bool {
	latest := r.root.History.Latest()
	return latest.Restores == r.To.Number || latest.DeploysSame(&r.To)
}

// repeatsWhatIsDeployed reports whether To is in place already, and nobody named it.
func (r *Revision) repeatsWhatIsDeployed() bool {
	return r.stepsBackFromSuccess() && r.isDeployed()
}

// undoesRollback reports whether To is what a rollback has just left, and nobody named it.
func (r *Revision) undoesRollback() bool {
	return r.stepsBackFromSuccess() && r.FromRollback() && !r.isDeployed()
}

// undoes reports whether the rollback undoes what a run did to a node. The target's own revisions
// are undone wherever they reached, and another's only in the target's own units.
func (r *Revision) undoes(run state.Run, node *stored) bool {
	if r.back != nil {
		return run.Compare(*r.back) > 0 && (run.Target == node.part.self || r.own[node.record.ID])
	}
	if run.Target != node.part.self || run.Revision <= r.To.Number {
		return false
	}
	revision := r.root.History.Find(run.Revision)
	listed := run.Revision <= r.root.Revision && (revision == nil || revision.At.Equal(run.At))
	// One that is not listed was killed before it got into the history, and has replaced the
	// unit's note of an earlier one. Or, if it is older than To, the target was deleted since.
	return listed || run.After(r.To)
}
