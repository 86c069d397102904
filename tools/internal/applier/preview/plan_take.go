package preview

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/observe"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// TakePlan returns the plan of a change set.
func TakePlan(ctx context.Context, d *observe.Decision) (*Plan, error) {
	return observe.Ask(ctx, d, func(in *state.Inquiry) *Plan {
		p := &Plan{Format: planFormat, Version: planVersion, Target: d.Root.CurrentID()}
		for _, owner := range firstOfEachCluster(d.Owners) {
			anchor, k, err := chooseAnchor(in, owner.Cluster, owner.Namespace)
			if err != nil {
				in.Fail(d.Root.Errorf("%w", err))
			}
			p.Clusters = append(p.Clusters, PlannedCluster{anchor, k.digest(), planner{in, d, k, false}.objects(owner.Cluster.Server)})
		}
		return p
	})
}

func firstOfEachCluster(owners []*decide.Owner) (firsts []*decide.Owner) {
	for _, owner := range owners {
		if !slices.ContainsFunc(firsts, func(first *decide.Owner) bool { return first.Cluster.Server == owner.Cluster.Server }) {
			firsts = append(firsts, owner)
		}
	}
	return firsts
}

// key makes digests that only a reader of the cluster can repeat. Every digest is
// keyed, since any object may repeat a Secret's value or have its checksum.
type key string

func (k key) digest(values ...any) string {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write([]byte(manifest.Hash(values)))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// keyOf returns "" if the anchor doesn't exist.
func keyOf(in *state.Inquiry, cluster *state.Cluster, anchor manifest.ID) (key, error) {
	meta, err := in.Metadata(cluster, cluster.Ref(anchor))
	if meta == nil {
		return "", err
	}
	return key(meta.UID), nil
}

// chooseAnchor picks a lasting object that exists already, since a diff writes nothing.
// Rights to the one namespace are enough.
func chooseAnchor(in *state.Inquiry, cluster *state.Cluster, namespace string) (manifest.ID, key, error) {
	for _, anchor := range []manifest.ID{
		{Kind: "ServiceAccount", Namespace: namespace, Name: "default"},
		{Kind: "ConfigMap", Namespace: namespace, Name: "kube-root-ca.crt"},
		{Kind: "Namespace", Name: namespace},
		{Kind: "Namespace", Name: "kube-system"},
	} {
		if k, err := keyOf(in, cluster, anchor); k != "" || len(in.Open) > 0 || (err != nil && !apierrors.IsForbidden(err)) {
			return anchor, k, err
		}
	}
	return manifest.ID{}, "", fmt.Errorf("a plan is tied to its cluster by the ServiceAccount %s/default or by a Namespace, "+
		"and %s lets you read neither; ask for the right to get one", namespace, cluster)
}

// planner notes how the objects of one cluster stand.
type planner struct {
	*state.Inquiry
	d   *observe.Decision
	key key
	// afresh reads the objects to write again. A new plan takes them as its diff shows them.
	afresh bool
}

func (p planner) objects(server string) []PlannedObject {
	objects := []PlannedObject{}
	for _, s := range p.d.AllSteps() {
		object := PlannedObject{ID: s.ID}
		switch {
		case s.Cluster.Server != server || s.Action == decide.Wait || s.Action == decide.Spare || s.Action == decide.Forget:
			continue
		case s.Action == decide.Release || s.Action == decide.Retire:
			object.Intent = Release
		case s.Action == decide.Remove:
			object.Intent, object.Live = Prune, p.live(s)
		case s.Action == decide.Run:
			// A generateName is completed by a digest of the manifest, which is not a keyed one.
			object.Name = cmp.Or(manifest.String(s.Manifest.Content, "metadata", "generateName"), object.Name)
			object.Intent, object.Rendered = Run, p.rendered(s)
		case s.Writes():
			object.Intent, object.Rendered, object.Live = Write, p.rendered(s), p.live(s)
		default:
			object.Intent, object.Rendered = Keep, p.rendered(s)
		}
		objects = append(objects, object)
	}
	slices.SortStableFunc(objects, func(a, b PlannedObject) int { return a.Compare(b.ID) })
	return slices.Compact(objects)
}

func (p planner) rendered(s *decide.Step) string {
	unit, content := s.Unit, s.Manifest.Content
	if sources := unit.Rendered.Secret; sources != nil {
		for generated := range sources.Generate {
			content = manifest.With(content, "", "data", generated)
		}
		return p.key.digest(content)
	}
	if unit.Built == nil || len(unit.Rendered.Generated) == 0 || maps.Equal(unit.Rendered.Generated, unit.Request.Generated) {
		return p.key.digest(content)
	}
	// It has generated values that no record keeps yet, so no two renders are alike.
	// The one with markers stands in, with the flags that changed it.
	built, err := os.ReadFile(p.d.Target.Source.Locate(*unit.Built))
	p.Fail(s.Explain(err))
	return p.key.digest(built, unit.Request.Overrides.Set, unit.Request.Overrides.ImageChroot)
}

// live returns the digest of an object: of all but what a write leaves
// to others: the status, ignored fields, and an autoscaled count.
func (p planner) live(s *decide.Step) string {
	live := s.Live
	if p.afresh || !s.Writes() {
		var err error
		live, err = p.Object(s.Cluster, s.Ref)
		p.Fail(s.Explain(err))
	}
	if live == nil {
		return ""
	}
	content := diff.Essence(live.Content)
	ignored, _ := claim.IgnoredPaths(s.Manifest) // A bad annotation is refused.
	for _, path := range ignored {
		content = path.Remove(content)
	}
	if s.Writes() && manifest.Field(content, "spec", "replicas") != nil && p.d.Autoscaled(p.Inquiry, s) != diff.NotScaled {
		content = manifest.With(content, nil, "spec", "replicas")
	}
	return p.key.digest(live.Unstructured().GetUID(), content)
}
