package diff

import (
	"maps"
	"slices"
	"strings"

	"rules_k8s_stack/tools/internal/base/fieldpath"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// Edits returns what others did to an object of ours and the write undoes. If the
// manifest is the same as was last applied, that is every difference. Otherwise it is
// those in fields that another manager has taken.
func (o Outcome) Edits(sameManifest bool) (edits []Edit) {
	if o.Before == nil || o.After == nil || o.Action == Unchanged || (!sameManifest && !managersOf(o.Before).Has(api.FieldManager)) {
		return nil
	}
	before, after := Essence(o.Before.Content), Essence(o.After.Content)
	entries := manifest.Maps(o.Before.Content, "metadata", "managedFields")
	var ours map[string]any
	for _, entry := range entries {
		if entry["manager"] == api.FieldManager && entry["operation"] == "Apply" {
			ours = manifest.Map(entry, "fieldsV1")
		}
	}
	var explained []fieldpath.Path
	for _, entry := range entries {
		edit := Edit{Manager: manifest.String(entry, "manager"), Time: manifest.String(entry, "time")}
		if edit.Manager == api.FieldManager || entry["subresource"] == "status" || (!sameManifest && isNoEditor(edit.Manager)) {
			continue
		}
		fieldSets{manifest.Map(entry, "fieldsV1"), ours}.walk(fieldpath.Path{},
			before, after, func(leaf fieldpath.Path, from, to any) {
				for _, path := range leaf.Differences(from, to) {
					explained, edit.Fields = append(explained, path), append(edit.Fields, path.String())
				}
			})
		if len(edit.Fields) > 0 {
			edits = append(edits, edit)
		}
	}
	// What no manager explains is then our own write, or that of the target from which the object is taken.
	if !sameManifest || len(o.Displaced) > 0 {
		return edits
	}
	// The server keeps no trace of who removed a field.
	var anonymous Edit
	for _, path := range (fieldpath.Path{}).Differences(before, after) {
		if !slices.ContainsFunc(explained, path.Overlaps) {
			anonymous.Fields = append(anonymous.Fields, path.String())
		}
	}
	if len(anonymous.Fields) > 0 {
		edits = append(edits, anonymous)
	}
	return edits
}

// visitOwned visits each value of an object that a manager's FieldsV1 tree names.
func visitOwned(fields, content map[string]any, visit func(leaf fieldpath.Path, value any)) {
	fieldSets{theirs: fields}.walk(fieldpath.Path{}, content, content,
		func(leaf fieldpath.Path, value, _ any) { visit(leaf, value) })
}

// fieldSets contains the FieldsV1 trees of two managers, at one place in an object.
type fieldSets struct{ theirs, ours map[string]any }

// walk visits each value that they own and we don't, with its counterpart in another
// state of the object. It goes no deeper than that state does.
func (o fieldSets) walk(at fieldpath.Path, value, counterpart any, visit func(leaf fieldpath.Path, value, counterpart any)) {
	for _, step := range slices.Sorted(maps.Keys(o.theirs)) {
		var path fieldpath.Path
		var child, other any
		switch value := value.(type) {
		case map[string]any:
			if key, isField := strings.CutPrefix(step, "f:"); isField {
				others, _ := counterpart.(map[string]any)
				path, child, other = at.Key(key), value[key], others[key]
			}
		case []any:
			isMeant := func(element any) bool { return selects(step, element) }
			if i := slices.IndexFunc(value, isMeant); i >= 0 {
				path, child = at.Element(value, i), value[i]
			}
			others, _ := counterpart.([]any)
			if i := slices.IndexFunc(others, isMeant); i >= 0 {
				other = others[i]
			}
		}
		below := fieldSets{manifest.Map(o.theirs, step), manifest.Map(o.ours, step)}
		switch {
		case child == nil:
		case below.ours == nil && (len(below.theirs) == 0 || other == nil):
			visit(path, child, other)
		default:
			below.walk(path, child, other, visit)
		}
	}
}

// Edit is what one party changed in a live object, against the manifest.
type Edit struct {
	// Manager is the field manager. It is empty for fields that were removed, since
	// the server doesn't note by whom.
	Manager string `json:"manager,omitempty"`
	// Time is when that manager last changed the object, in RFC 3339, if the server noted it.
	Time   string   `json:"time,omitempty"`
	Fields []string `json:"fields,omitempty"`
}

// HandEditor returns the last of kubectl's commands that wrote to an object after we did, or nil.
func HandEditor(live *manifest.Object) *Edit {
	var applied string
	var last *Edit
	for _, entry := range manifest.Maps(live.Content, "metadata", "managedFields") {
		edit := Edit{Manager: manifest.String(entry, "manager"), Time: manifest.String(entry, "time")}
		switch {
		case edit.Manager == api.FieldManager:
			applied = max(applied, edit.Time)
		case !strings.HasPrefix(edit.Manager, "kubectl") || isNoEditor(edit.Manager) || entry["subresource"] == "status":
		case last == nil || edit.Time > last.Time:
			last = &edit
		}
	}
	if last != nil && last.Time != "" && last.Time < applied {
		return nil
	}
	return last
}
