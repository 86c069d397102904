package decide

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Deleting a Namespace or a CRD deletes its contents: the objects in it, or of its kind.
func hasContents(id manifest.ID) bool {
	return id.GroupKind() == manifest.Namespace || id.GroupKind() == manifest.CRD
}

// maxNamed bounds the objects that a reason names.
const maxNamed = 5

// contents are what deleting a Namespace or a CRD would take along unasked.
type contents struct {
	// tenant is a target that stays, and has objects in a Namespace.
	tenant  string
	objects []string
	// unseen is why there may be more.
	unseen error
}

// describe names no more than most of the objects. It returns "" if there is nothing.
func (c contents) describe(most int) string {
	var parts []string
	if c.tenant != "" {
		parts = append(parts, c.tenant+" is still deployed in it")
	}
	if len(c.objects) > 0 {
		parts = append(parts, "it contains "+ListSome(c.objects, most))
	}
	if c.unseen != nil {
		parts = append(parts, fmt.Sprintf("it may contain objects that cannot be seen (%v)", c.unseen))
	}
	return strings.Join(parts, ", and ")
}

// spareInhabited keeps each Namespace and CRD that has contents, or lists those if it is to go anyway.
func (d *decision) spareInhabited() {
	list := func(s *Step, live *metav1.ObjectMeta) {
		if found := d.contentsOf(&d.Inquiry, s, live).describe(math.MaxInt); found != "" {
			d.warn("if %s is deleted, its contents are deleted too: %s", s.ID, found)
		}
	}
	for _, s := range d.Deletions() {
		if d.mayEmpty(s) {
			list(s, s.Meta)
		} else if hasContents(s.ID) {
			*s = d.SpareIfInhabited(&d.Inquiry, *s)
		}
	}
	for _, o := range d.Owners {
		// One that is declared may be deleted to make it anew.
		for _, s := range where(slices.Concat(o.Steps, o.hooks), func(s *Step) bool { return d.Policy.Verb != Delete && d.mayEmpty(s) }) {
			live, err := d.Metadata(s.Cluster, s.Ref)
			if d.Fail(s.Explain(err)); live != nil {
				list(s, live)
			}
		}
	}
}

func (c *ChangeSet) mayEmpty(s *Step) bool {
	return hasContents(s.ID) && slices.Contains(c.Policy.DeleteContents, s.ID.Name)
}

// SpareIfInhabited returns a removal as it stands by the object's contents. A run asks
// again just before it deletes, since no lock keeps others out.
func (c *ChangeSet) SpareIfInhabited(in *state.Inquiry, s Step) Step {
	if s.Action == Remove {
		if reason := c.ReasonToStay(in, &s, s.Meta); reason != "" {
			c.spare(&s, reason)
		}
	}
	return s
}

// ReasonToStay returns why the live object of a step must not be deleted for the sake of its contents, or "".
func (c *ChangeSet) ReasonToStay(in *state.Inquiry, s *Step, live *metav1.ObjectMeta) string {
	if !hasContents(s.ID) || c.mayEmpty(s) {
		return ""
	}
	if found := c.contentsOf(in, s, live).describe(maxNamed); found != "" {
		return fmt.Sprintf("%s; to delete it with all its contents, pass --delete-contents=%s (--dry-run lists them)", found, s.ID.Name)
	}
	return ""
}

func (c *ChangeSet) contentsOf(in *state.Inquiry, s *Step, live *metav1.ObjectMeta) (found contents) {
	if live.DeletionTimestamp != nil {
		return found // It is too late to spare it.
	}
	var inside []occupant
	if s.ID.GroupKind() == manifest.CRD {
		inside, found.unseen = resourcesOf(in, s)
	} else if records, err := in.Records(s.Cluster, s.ID.Name); err != nil || records.Damage != nil {
		found.unseen = cmp.Or(err, records.Damage)
	} else if found.tenant = c.tenantOf(home{s.Cluster.Server, s.ID.Name}, records); c.Policy.Fixture == "" {
		inside, found.unseen = c.objectsIn(in, s)
	}
	if len(in.Open) > 0 {
		return found // An owner that is not listed yet would cost a request of its own.
	}
	collector := c.newCollector(in, s, live.UID, inside)
	for _, object := range where(inside, collector.keeps) {
		found.objects = append(found.objects, object.id.String())
	}
	slices.Sort(found.objects)
	return found
}

// tenantOf returns a target that stays, and has objects or its record in a namespace.
func (c *ChangeSet) tenantOf(namespace home, own state.Records) string {
	look := func(at home, records state.Records) string {
		for _, record := range records.All {
			o := c.owners[ownerKey{at, record.ID}]
			if (o == nil || !o.IsGoing()) && slices.ContainsFunc(record.Objects, func(entry state.Entry) bool {
				removal := c.removals[state.ObjectKey{Server: at.server, ID: entry.ID}]
				leaves := removal != nil && !removal.moved && slices.Contains(removal.Owners, o)
				// A hook's entry outlasts its object.
				return !leaves && ((entry.Namespace == namespace.namespace && entry.State != state.Hook) || at == namespace)
			}) {
				return record.ID
			}
		}
		return ""
	}
	tenant := look(namespace, own)
	for _, o := range firstOfEachHome(c.Owners) {
		if tenant == "" && o.Cluster.Server == namespace.server && o.home() != namespace {
			tenant = look(o.home(), o.Records)
		}
	}
	return tenant
}
