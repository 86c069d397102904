package decide

import (
	"fmt"
	"maps"
	"slices"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// checkDefinitions refuses the CRDs that would cost their resources data.
func (d *decision) checkDefinitions() {
	steps := where(d.Steps, (*Step).Writes)
	for _, o := range d.Owners {
		steps = slices.Concat(steps, o.Before, o.After)
	}
	for _, s := range where(steps, func(s *Step) bool { return s.ID.GroupKind() == manifest.CRD && s.Refusal == nil }) {
		definition, _ := s.Manifest.Definition()
		// A first install costs no request.
		if _, served := s.Cluster.Kinds.AnyResource(definition.Kind); served || s.Meta != nil {
			s.Refusal = d.checkDefinition(s)
		}
	}
}

func (d *decision) checkDefinition(s *Step) error {
	live, err := d.Object(s.Cluster, s.Ref) // It may be somebody else's.
	if live == nil {
		return err
	}
	for _, version := range manifest.Strings(live.Content, "status", "storedVersions") {
		if versionOf(s.Manifest, version) == nil {
			return fmt.Errorf("it lacks the version %s, in which resources are stored; use a copy of the CRD that has it, "+
				"or migrate them and remove it from status.storedVersions", version)
		}
	}
	if slices.Contains(d.Policy.DropFields, s.ID.Name) {
		return nil
	}

	advice := "update your copy of the CRD, leave it out (in a chart, `include_crds = False`), " +
		"or accept the loss of their values with --drop-fields=" + s.ID.Name
	definition, _ := live.Definition()
	var losses []string
	for _, change := range narrowings(*live, s.Manifest) {
		resources, err := state.Ask(&d.Inquiry, state.ObjectsIn{Collection: collectionOf(s.Cluster, definition, change.version)})
		if err != nil {
			return fmt.Errorf("it drops fields, and resources that cannot be seen may use them (%w); %s", err, advice)
		}
		for _, resource := range resources {
			for _, path := range change.lostFrom(resource.Content) {
				if d.staysInUse(s.Cluster, resource, path) {
					losses = append(losses, fmt.Sprintf("%s of %s", path, resource.ID()))
				}
			}
		}
	}
	if len(losses) == 0 {
		return nil
	}
	return fmt.Errorf("it drops fields that are in use: %s; %s", ListSome(state.Union(losses), maxNamed), advice)
}

// staysInUse is false if the run itself deletes a resource, or takes the field out of it.
func (d *decision) staysInUse(cluster *state.Cluster, resource manifest.Object, path fieldPath) bool {
	key := cluster.Key(resource.ID())
	if removal := d.removals[key]; diff.IsGoing(&resource) || (removal != nil && removal.Action == Remove) {
		return false
	}
	if s := d.declared[key]; s == nil || !s.Writes() || path.in(s.Manifest.Content) {
		return true
	}
	return slices.ContainsFunc(manifest.Maps(resource.Content, "metadata", "managedFields"), func(entry map[string]any) bool {
		return entry["manager"] != api.FieldManager && path.managedIn(manifest.Map(entry, "fieldsV1"))
	})
}

// SchemaOf returns the schema of a step's custom resource, if the run applies its CRD.
func (c *ChangeSet) SchemaOf(s *Step) map[string]any {
	if crd, definer, _ := c.Definer(s); definer != nil && definer.Action != Wait && definer.Action != Skip {
		return schemaAt(crd, s.Ref.Version)
	}
	return nil
}

func schemaAt(crd manifest.Object, version string) map[string]any {
	return manifest.Map(versionOf(crd, version), "schema", "openAPIV3Schema")
}

func versionOf(crd manifest.Object, name string) map[string]any {
	for _, version := range manifest.Maps(crd.Content, "spec", "versions") {
		if version["name"] == name {
			return version
		}
	}
	return nil
}

func storageVersion(crd manifest.Object) string {
	for _, version := range manifest.Maps(crd.Content, "spec", "versions") {
		if version["storage"] == true {
			return manifest.String(version, "name")
		}
	}
	return ""
}

// narrowings returns the changes of schema by which the resources of a served version could lose fields.
func narrowings(live, declared manifest.Object) (found []narrowing) {
	add := func(from, to string) {
		if change := (narrowing{from, schemaAt(live, from), schemaAt(declared, to)}); change.after != nil &&
			narrows(change.before, change.after) {
			found = append(found, change)
		}
	}
	definition, _ := live.Definition()
	converts := manifest.String(declared.Content, "spec", "conversion", "strategy") == "Webhook"
	for _, version := range slices.Sorted(maps.Keys(definition.Versions)) {
		add(version, version)
		// With no conversion, a resource's next write cuts it to the schema of the storage version.
		if stored := storageVersion(declared); version == storageVersion(live) && stored != version && !converts {
			add(version, stored)
		}
	}
	return found
}
