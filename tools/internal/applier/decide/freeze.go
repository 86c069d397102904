package decide

import (
	"errors"
	"fmt"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// OnFreeze is what a run does that would change a frozen namespace.
type OnFreeze int

// The choices.
const (
	RefuseFreeze OnFreeze = iota
	// WarnOfFreeze suits a preview of an apply that may come after the freeze.
	WarnOfFreeze
	BreakFreeze
)

// Site is a namespace that a run changes, or in which it has records.
type Site struct {
	Cluster   *state.Cluster
	Namespace string
	// Freeze is nil unless one is in force.
	Freeze *state.Freeze
	// Changed is set if the run changes it, and Recorded if its freeze came with the run's records.
	Changed, Recorded bool
}

func (s Site) String() string {
	return fmt.Sprintf("namespace %q of %s is %s", s.Namespace, s.Cluster, s.Freeze)
}

// Look asks for the site's freeze, which may have run out. Like protection, it binds only those who may read it.
func (s Site) Look(in *state.Inquiry) *state.Freeze {
	if s.Recorded {
		records, err := in.Records(s.Cluster, s.Namespace)
		in.Fail(err)
		return records.Freeze
	}
	freeze, err := state.Ask(in, state.FreezeOf{Cluster: s.Cluster, Namespace: s.Namespace})
	in.Fail(unlessForbidden(err))
	return freeze
}

// Breaches returns the frozen namespaces that the run changes.
func (c *ChangeSet) Breaches() []Site {
	return where(c.Sites, func(s Site) bool { return s.Changed && s.Freeze != nil })
}

// findFreezes asks only about namespaces that the run changes and has no records in, so an unchanged run asks nothing.
func (d *decision) findFreezes() {
	for _, o := range firstOfEachHome(d.Owners) {
		d.Sites = append(d.Sites, Site{Cluster: o.Cluster, Namespace: o.Namespace, Freeze: o.Records.Freeze, Recorded: true})
	}
	changers := d.Touched(OnObjects)
	// The target's own namespace stands for those that its environment has gained since the freeze.
	if root := d.byNode[d.Root]; root != nil && len(changers) > 0 {
		d.siteAt(root.Cluster, root.Namespace).Changed = true
	}
	for _, o := range changers {
		for _, namespace := range o.namespacesToWrite() {
			d.siteAt(o.Cluster, namespace).Changed = true
		}
	}
	for i, site := range d.Sites {
		if !site.Freeze.InForce(d.Now) {
			d.Sites[i].Freeze = nil
		}
	}
}

func (d *decision) siteAt(cluster *state.Cluster, namespace string) *Site {
	i := slices.IndexFunc(d.Sites, func(s Site) bool { return s.Cluster.Server == cluster.Server && s.Namespace == namespace })
	if i < 0 {
		site := Site{Cluster: cluster, Namespace: namespace}
		site.Freeze = site.Look(&d.Inquiry)
		i, d.Sites = len(d.Sites), append(d.Sites, site)
	}
	return &d.Sites[i]
}

// namespacesToWrite covers a canary's writes too, which are no steps.
func (o *Owner) namespacesToWrite() []string {
	var ids []manifest.ID
	for _, s := range slices.Concat(o.Changes(), o.jobs) {
		ids = append(ids, s.ID)
	}
	if o.Trial.busy() {
		ids = append(ids, o.Trial.Baseline.ID)
	}
	if o.EndsExperiment {
		ids = append(ids, o.Record.Experiment.Workload)
	}
	names := []string{o.Namespace}
	for _, id := range ids {
		if name := namespaceAffected(id); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// FreezeAdvice is for someone whom a freeze stops.
const FreezeAdvice = "Wait until the freeze ends, lift it with `unfreeze`, or pass --break-freeze, which is recorded"

func guardFreeze(d *decision) (refusal error) {
	d.findFreezes()
	for _, site := range d.Breaches() {
		switch d.Policy.OnFreeze {
		case BreakFreeze:
			d.warn("this run breaks a freeze: %s", site)
		case WarnOfFreeze:
			d.warn("an apply would be refused: %s", site)
		default:
			refusal = errors.Join(refusal, d.Root.Errorf("%s", site))
		}
	}
	if refusal != nil {
		return fmt.Errorf("%w\nNothing was changed. %s", refusal, FreezeAdvice)
	}
	return nil
}

// noteExceptions tells a revision of the freezes that it breaks, and of what holds keep back.
func (c *ChangeSet) noteExceptions(revision *state.Revision) {
	revision.Withheld = c.WithheldNames()
	for _, site := range c.Breaches() {
		if line := fmt.Sprintf("namespace %q was %s", site.Namespace, site.Freeze); !slices.Contains(revision.BrokeFreezes, line) {
			revision.BrokeFreezes = append(slices.Clip(revision.BrokeFreezes), line)
		}
	}
}
