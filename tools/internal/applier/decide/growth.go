package decide

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// This file has what follows from a change of a StatefulSet's volumeClaimTemplates. Kubernetes
// refuses every such change, and a new StatefulSet uses the old one's claims as they are.

// growVolumes comes before any dry run of the objects, since it changes their writes.
func (d *decision) growVolumes() {
	for _, s := range where(d.Steps, func(s *Step) bool { return s.Writes() && s.Refusal == nil }) {
		switch kind := s.ID.GroupKind(); {
		case kind == manifest.PVC && s.Live != nil:
			if size := diff.SizeOf(s.Live.Content); d.keepsSize(s, s.ID.Name) && diff.IsSmaller(diff.SizeOf(s.Manifest.Content), size) {
				s.body = &manifest.Object{Content: diff.WithSize(s.Manifest.Content, size.String()), Source: s.Manifest.Source}
			}
		case kind != manifest.StatefulSet || !makesClaims(s.Manifest):
		case !diff.IsGoing(s.Live):
			s.Refusal = d.growLiveSet(s)
		case s.Action == Create || s.Live != nil:
			d.growAbsentSet(s)
		}
	}
	d.warnOfKeptSizes()
}

// Body returns what the step's write sends.
func (s *Step) Body() manifest.Object {
	if s.body != nil {
		return *s.body
	}
	return s.Manifest
}

// growAbsentSet covers one that finds claims from before, as after a killed run. Creating it has never needed the right to see those.
func (d *decision) growAbsentSet(s *Step) {
	growth := diff.Growth{Carried: s.carriedBefore()}
	if claims, err := d.claimsOf(s); err == nil {
		if growth.Claims, err = d.expansions(s, claims); err != nil {
			d.warn("%s: %s reuses PVCs that stay smaller than its volumeClaimTemplates: %v", s.Unit.Name(), s.ID, err)
		}
	}
	if growth.Carried != nil || len(growth.Claims) > 0 {
		s.Growth = &growth
	}
}

// carriedBefore returns what a run noted that then did not finish.
func (s *Step) carriedBefore() *diff.Carried {
	for _, o := range s.Owners {
		if entry := o.entries[s.ID]; entry != nil && entry.Carried != nil &&
			(diff.IsGoing(s.Live) || s.Live.Unstructured().GetUID() != entry.UID) {
			return entry.Carried
		}
	}
	return nil
}

func (d *decision) growLiveSet(s *Step) error {
	if kept, differs := diff.WithSizesOf(s.Manifest, d.templatesToKeep(s), diff.IsSmaller); differs {
		s.body = &kept
	}
	_, resized := diff.WithSizesOf(s.Body(), *s.Live, diff.Differs)
	changes, unfinished := templateChanges(s.Body(), *s.Live), s.carriedBefore()
	if !resized && len(changes) == 0 {
		if unfinished != nil {
			s.Growth = &diff.Growth{Carried: d.toCarry(s, unfinished.Annotations)}
		}
		return nil
	}
	// Its claims go with it, and its author has agreed to that.
	if _, shrinks := diff.WithSizesOf(s.Body(), *s.Live, diff.IsSmaller); (shrinks || len(changes) > 0) && deletesClaims(*s.Live) &&
		s.Manifest.Annotation(claim.ReplaceAnnotation) == "true" {
		return nil
	}
	claims, err := d.claimsOf(s)
	if err != nil {
		return fmt.Errorf("its volumeClaimTemplates change, so its PVCs must be checked, but listing them failed: %w", err)
	}
	if err := errors.Join(refuseShrinking(s, claims), refuseStaleClaims(s, claims, changes)); err != nil || !resized {
		return err
	}
	declared, _ := diff.KeepIgnored(s.Body(), s.Live, s.Overwrite) // A bad annotation has made the object Invalid.
	annotations, others := diff.OthersInPods(declared.Content, s.Live)
	if len(others) > 0 && d.Policy.Verb != Overwrite {
		return fmt.Errorf("to change its volume sizes it must be created again, which would drop these fields that others added, "+
			"and so restart its pods: %s; add them to the manifest, or run `replace` to drop them", ListSome(others, maxNamed))
	}
	expansions, err := d.expansions(s, claims)
	if err != nil {
		return err
	}
	if unfinished != nil {
		maps.Copy(annotations, unfinished.Annotations)
	}
	s.Growth = &diff.Growth{Claims: expansions, Carried: d.toCarry(s, annotations)}
	return nil
}

// toCarry adds the live count to some annotations, unless the manifest decides that.
func (d *decision) toCarry(s *Step, annotations map[string]string) *diff.Carried {
	carried := &diff.Carried{Annotations: annotations}
	kept, _ := diff.KeepIgnored(s.Manifest, s.Live, false)
	declared := manifest.Field(s.Manifest.Content, "spec", "replicas")
	if live, is := manifest.Field(s.Live.Content, "spec", "replicas").(int64); is && declared != live &&
		(declared == nil || manifest.Field(kept.Content, "spec", "replicas") == live || d.Autoscaled(&d.Inquiry, s).Sets(live)) {
		carried.Replicas = &live
	}
	if carried.Replicas == nil && len(annotations) == 0 {
		return nil
	}
	return carried
}

// claimsOf returns, for each template, the claims that the set's pods use or would use once it is scaled up.
// Those that a unit declares follow their own manifests.
func (d *decision) claimsOf(s *Step) (map[string][]manifest.Object, error) {
	all, err := d.List(s.Cluster, manifest.PVC, s.ID.Namespace)
	all = slices.SortedFunc(slices.Values(all), func(a, b manifest.Object) int { return strings.Compare(a.Name(), b.Name()) })
	claims := map[string][]manifest.Object{}
	for name := range diff.ClaimTemplates(s.Manifest) {
		claims[name] = where(all, func(found manifest.Object) bool {
			return isClaimOf(name, s.ID.Name, found) && !diff.IsGoing(&found) &&
				!d.Declares(s.Cluster, found.ID())
		})
	}
	return claims, err
}

// expansions returns the claims that are too small, or why one of them cannot grow.
func (d *decision) expansions(s *Step, claims map[string][]manifest.Object) (all []diff.Expansion, refusal error) {
	templates := diff.ClaimTemplates(s.Body())
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		size := diff.SizeOf(templates[name])
		for _, found := range where(claims[name], func(found manifest.Object) bool { return diff.IsSmaller(diff.SizeOf(found.Content), size) }) {
			expansion := diff.Expansion{Ref: s.Cluster.Ref(found.ID()), Size: size.String()}
			if err := d.whyNotExpanded(s.Cluster, found, expansion); err != nil && refusal == nil {
				refusal = fmt.Errorf("its PVC %s cannot grow to %s: %w", found.Name(), size, err)
			}
			all = append(all, expansion)
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	return all, nil
}

// whyNotExpanded has the server judge the StorageClass, which rights to one namespace don't let us read.
func (d *decision) whyNotExpanded(cluster *state.Cluster, found manifest.Object, expansion diff.Expansion) error {
	if manifest.String(found.Content, "status", "phase") != "Bound" {
		return errors.New("it is not bound to a volume; wait until it is, or delete it")
	}
	_, err := state.Ask(&d.Inquiry, state.ExpansionOf{Cluster: cluster, Expansion: expansion})
	if err == nil || !strings.Contains(err.Error(), "must support resize") {
		return err
	}
	if class := manifest.String(found.Content, "spec", "storageClassName"); class != "" {
		return fmt.Errorf("its StorageClass %s cannot expand volumes; if its driver can, set allowVolumeExpansion: true there first", class)
	}
	return errors.New("it has no StorageClass that could expand it; copy the data to a larger volume")
}

func refuseShrinking(s *Step, claims map[string][]manifest.Object) error {
	templates, live := diff.ClaimTemplates(s.Body()), diff.ClaimTemplates(*s.Live)
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		size, old := diff.SizeOf(templates[name]), diff.SizeOf(live[name])
		for _, found := range claims[name] {
			if has := diff.SizeOf(found.Content); diff.IsSmaller(size, old) && diff.IsSmaller(size, has) {
				return fmt.Errorf("its template %s asks for %s, which is smaller than the %s of the PVC %s, and a volume cannot shrink; "+
					"set it back to %s", name, size, has, found.Name(), old)
			}
		}
	}
	return nil
}

// templateField is a part of a template that a claim takes over when it is made.
type templateField struct{ template, section, name string }

// in returns the field of a template or a claim, or nil if it is empty or the default.
func (f templateField) in(content map[string]any) any {
	value := manifest.Field(content, f.section, f.name)
	if inner, isMap := value.(map[string]any); (isMap && len(inner) == 0) || (f.name == "volumeMode" && value == "Filesystem") {
		return nil
	}
	return value
}

// templateChanges returns what differs, sizes aside, between the templates that two StatefulSets both have.
func templateChanges(declared, live manifest.Object) (changes []templateField) {
	templates, before := diff.ClaimTemplates(declared), diff.ClaimTemplates(live)
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		for _, f := range []templateField{
			{name, "metadata", "labels"}, {name, "metadata", "annotations"}, {name, "spec", "storageClassName"}, {name, "spec", "accessModes"},
			{name, "spec", "volumeMode"}, {name, "spec", "selector"}, {name, "spec", "volumeName"}, {name, "spec", "dataSource"},
			{name, "spec", "dataSourceRef"}, {name, "spec", "volumeAttributesClassName"},
		} {
			if before[name] != nil && !reflect.DeepEqual(f.in(templates[name]), f.in(before[name])) {
				changes = append(changes, f)
			}
		}
	}
	return changes
}

// refuseStaleClaims keeps --replace from reporting a change that no claim would get.
func refuseStaleClaims(s *Step, claims map[string][]manifest.Object, changes []templateField) error {
	templates := diff.ClaimTemplates(s.Body())
	for _, f := range changes {
		var names []string
		for _, found := range claims[f.template] {
			wanted := f.in(templates[f.template])
			agrees := wanted == nil || reflect.DeepEqual(wanted, f.in(found.Content))
			if f.section == "metadata" {
				agrees = contains(manifest.StringMap(found.Content, f.section, f.name), manifest.StringMap(templates[f.template], f.section, f.name))
			}
			if !agrees {
				names = append(names, found.Name())
			}
		}
		if len(names) > 0 {
			return fmt.Errorf("its template %s changes %s.%s, but even with --replace these PVCs would stay as they are: %s; "+
				"change or delete them first, or give the template a new name to get new, empty volumes",
				f.template, f.section, f.name, ListSome(names, maxNamed))
		}
	}
	return nil
}

// describeGrowth is empty unless the step expands claims.
func (s *Step) describeGrowth() string {
	if s.Growth == nil || len(s.Growth.Claims) == 0 {
		return ""
	}
	var parts []string
	for _, expansion := range s.Growth.Claims {
		parts = append(parts, expansion.Ref.Name+" to "+expansion.Size)
	}
	if s.Action == Create || s.Action == Replace {
		return "expanding " + ListSome(parts, maxNamed)
	}
	return "expanding " + ListSome(parts, maxNamed) + ", and creating it again while its pods keep running"
}

// toRecord returns what must outlast a run that is killed while the StatefulSet is gone.
func (s *Step) toRecord() *diff.Carried {
	if s.Growth == nil {
		return nil
	}
	return s.Growth.Carried
}
