package helm

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// rememberFound records the passwords that a chart has found in its own Secrets, and so has not drawn.
// An install after a delete then gets the same, which a volume may depend on.
func (r *renderer) rememberFound(release *Release) {
	own := map[manifest.Lookup]map[string]any{}
	others := slices.DeleteFunc(slices.Clone(r.Live.Answers), func(answer manifest.Answer) bool {
		isOwn := answer.Kind == "Secret" && len(answer.Content) > 0 &&
			slices.ContainsFunc(release.Objects, func(object manifest.Object) bool { return r.lookupOf(object) == answer.Lookup })
		if isOwn {
			own[answer.Lookup] = secretData(answer.Content)
		}
		return isOwn
	})
	if len(own) == 0 {
		return
	}
	install := *r
	install.Revision, install.Live = 1, &Live{Answers: others}
	first := install.markerPass(noProbes)
	marked, err := install.run(first)
	if err != nil || !r.lacksAny(release, marked, own) {
		return
	}
	k := newKeeper(install.trace(first.draws, marked), r.ReleaseName, nil)
	for _, t := range k.all {
		lookup, key, _ := install.secretKey(t, k.traces, marked)
		password := manifest.String(own[lookup], key)
		// An edit of a Secret that the chart does not reuse is undone, not kept.
		if password == "" || !utf8.ValidString(password) || breaksOut(password) || password != r.valueIn(release.Objects, lookup, key) {
			continue
		}
		entry, _ := json.Marshal(plan.Draw{Value: password}) // It is a string.
		for _, name := range k.names(t) {
			release.Generated[name] = string(entry)
		}
	}
}

// lacksAny spares the tracing where all that an install would draw is recorded as it is live.
func (r *renderer) lacksAny(release *Release, install output, own map[manifest.Lookup]map[string]any) bool {
	recorded := strings.Join(slices.Collect(maps.Values(release.Generated)), "")
	for lookup, data := range own {
		for key, value := range manifest.StringMap(data) {
			quoted, _ := json.Marshal(value) // It is a string.
			if value != r.valueIn(install.objects, lookup, key) && !strings.Contains(recorded, string(quoted)) {
				return true
			}
		}
	}
	return false
}

func (r *renderer) valueIn(objects []manifest.Object, secret manifest.Lookup, key string) string {
	for _, object := range objects {
		if r.lookupOf(object) == secret {
			return manifest.String(secretData(object.Content), key)
		}
	}
	return ""
}
