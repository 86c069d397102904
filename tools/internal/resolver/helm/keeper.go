package helm

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

// A keeper gives each draw the value that it had on earlier deploys, or a new one.
type keeper struct {
	traces
	release string
	// earlier is read and next written, so that no draw finds what another just stored.
	earlier, next map[string]string
	// adopted contains passwords found in the cluster, and drawn this render's values, by id.
	adopted   map[string]string
	drawn     map[string]plan.Draw
	sensitive []string
}

func newKeeper(ts traces, release string, earlier map[string]string) *keeper {
	k := &keeper{
		traces: ts, release: release, earlier: earlier,
		next: map[string]string{}, adopted: map[string]string{}, drawn: map[string]plan.Draw{},
	}
	maps.Copy(k.next, earlier)
	for _, name := range ts.shared {
		delete(k.next, name)
	}
	// A value that the chart no longer draws may still be in the cluster, and so in a diff.
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		var entry plan.Draw
		if manifest.DecodeJSON([]byte(earlier[name]), &entry) == nil {
			k.hide(entry)
		}
	}
	return k
}

// names returns the keys of a draw. One that shows in no field has only its id.
func (k *keeper) names(t *trace) []string {
	if len(t.names) > 0 {
		return t.names
	}
	return []string{t.class() + " " + k.release + " " + t.id}
}

// recall returns what earlier deploys kept for a draw.
func (k *keeper) recall(t *trace) (entry plan.Draw, found bool) {
	for _, name := range k.names(t) {
		if manifest.DecodeJSON([]byte(k.earlier[name]), &entry) == nil {
			return entry, true
		}
	}
	return plan.Draw{}, false
}

func (k *keeper) value(d draw) (any, error) {
	t, args := k.of(d), ""
	if !d.password {
		args = manifest.Hash(d.args)
	}
	if entry, again := k.drawn[d.class()+d.id]; again && entry.Args == args {
		return entry.Value, nil
	}
	entry, found := k.recall(t)
	if password, adopted := k.adopted[d.id]; !found && adopted {
		entry = plan.Draw{Value: password}
	} else if !found || entry.Args != args || isExpiring(entry.Value) {
		value, err := d.generate()
		if err != nil {
			return nil, err
		}
		entry = plan.Draw{Value: value, Args: args}
	}
	if breaksOut(entry.Value) {
		return nil, fmt.Errorf("the value stored in the cluster for %s has a line break, which could inject objects; "+
			"find out who changed it, or give the chart that value", d.name)
	}
	entry.Public = !t.isSecret()
	data, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	// Read back, the value has the form that later deploys will see.
	entry = plan.Draw{}
	if err := manifest.DecodeJSON(data, &entry); err != nil {
		return nil, err
	}
	for _, name := range k.names(t) {
		k.next[name] = string(data)
	}
	k.drawn[d.class()+d.id] = entry
	k.hide(entry)
	return entry.Value, nil
}

func (k *keeper) hide(entry plan.Draw) { k.sensitive = append(k.sensitive, entry.Sensitive()...) }

// lineOrPEM matches all that a generator makes.
var lineOrPEM = regexp.MustCompile(`^([^\r\n\x{85}\x{2028}\x{2029}]*\r?\n?|` +
	`(-----BEGIN [A-Z ]+-----\n([A-Za-z0-9+/=]+\n)+-----END [A-Z ]+-----\n?)+)$`)

// breaksOut reports whether a value could add lines of YAML to a template that prints it as
// it is. Whoever can edit the record may have no right to add objects.
func breaksOut(value any) bool {
	if fields, isCertificate := value.(map[string]any); isCertificate {
		return slices.ContainsFunc(slices.Collect(maps.Values(fields)), breaksOut)
	}
	text, _ := value.(string)
	return !lineOrPEM.MatchString(text)
}

// isExpiring reports whether a value is a certificate in the last tenth of its life.
// Helm renews certificates by making them anew on every upgrade.
func isExpiring(value any) bool {
	content, _ := value.(map[string]any)
	block, _ := pem.Decode([]byte(manifest.String(content, "Cert")))
	if block == nil {
		return false
	}
	parsed, err := x509.ParseCertificate(block.Bytes)
	return err == nil && time.Until(parsed.NotAfter) < parsed.NotAfter.Sub(parsed.NotBefore)/10
}
