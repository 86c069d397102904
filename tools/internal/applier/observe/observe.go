// Package observe answers the questions of package decide from real clusters. It changes nothing in them.
package observe

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/applier/store"
	"rules_k8s_stack/tools/internal/cluster/apply"
	"rules_k8s_stack/tools/internal/object/diff"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/oci/push"
)

// Options are the flags of a verb that decides.
type Options struct {
	decide.Policy
	// LiveValues takes the values that a k8s_secret lacks on this machine from the live Secret.
	LiveValues bool
	// Registries says how image registries may be reached.
	Registries push.Access
}

// Decision is a change set, with the means to ask more about it.
type Decision struct {
	*decide.ChangeSet
	Target *load.Target

	registries push.Access
	// autoscalers keeps the lists of HPAs, which writes ask for side by side.
	autoscalers struct {
		sync.Mutex
		*state.World
	}
}

// Decide calls decide.Decide until that has no more questions.
func Decide(ctx context.Context, t *load.Target, options Options) (*Decision, error) {
	verb, now := options.Verb, t.Client(t.Root).Now()
	d, world := &Decision{Target: t, registries: options.Registries}, newWorld(now)
	desired, err := t.Desire(ctx, load.Desiring{
		Configure:     verb != decide.Delete && verb != decide.Hold && verb != decide.Describe && verb != decide.Restart,
		LiveValues:    options.LiveValues || verb == decide.Test || verb == decide.Status || verb == decide.Affected,
		Skips:         func(record *state.Record) bool { return options.Honours(record.Hold, now) },
		GenerateNames: verb == decide.CreateOnly,
	})
	if err != nil {
		return nil, err
	}
	world.Listings = t.TakeListings(desired.Clusters)
	for d.autoscalers.World = newWorld(now); ; {
		var questions []state.Question
		if d.ChangeSet, questions, err = decide.Decide(desired, world, options.Policy); err != nil {
			return nil, err
		} else if len(questions) == 0 {
			return d, nil
		}
		if err := d.answer(ctx, world, questions); err != nil {
			return nil, err
		}
	}
}

func newWorld(now time.Time) *state.World {
	return &state.World{Now: now, Answers: map[state.Question]state.Answer{}}
}

// Ask calls a pure function with fresh answers, until that has no more questions.
func Ask[T any](ctx context.Context, d *Decision, conclude func(*state.Inquiry) T) (T, error) {
	return askIn(ctx, d, newWorld(d.Target.Client(d.Root).Now()), conclude)
}

func askIn[T any](ctx context.Context, d *Decision, world *state.World, conclude func(*state.Inquiry) T) (none T, _ error) {
	for {
		in := &state.Inquiry{World: world}
		if conclusion := conclude(in); len(in.Open) == 0 && in.Err == nil {
			return conclusion, nil
		} else if len(in.Open) == 0 {
			return none, in.Err
		}
		if err := d.answer(ctx, world, in.Open); err != nil {
			return none, err
		}
	}
}

// Store returns the records beside an owner's, as last read or written.
func (d *Decision) Store(ctx context.Context, owner *decide.Owner) (*store.Store, error) {
	return d.Target.Store(ctx, d.Target.ClientOf(owner.Cluster), owner.Namespace)
}

// IsCurrent reads the records again, and reports whether those that the decision rests on are still the same.
func (d *Decision) IsCurrent(ctx context.Context) (bool, error) {
	d.Target.ForgetRecords()
	for _, owner := range d.Owners {
		records, err := d.Store(ctx, owner)
		if err != nil {
			return false, err
		}
		now := cmp.Or(records.Get(owner.ID), &state.Record{ID: owner.ID})
		same := reflect.DeepEqual(records.Protection, owner.Records.Protection) && reflect.DeepEqual(now, owner.Record)
		if !same || records.Check(owner.ID) != nil {
			return false, nil //nolint:nilerr // The next decision reports a damaged record.
		}
	}
	// A freeze may have come to a namespace that the run changes.
	return Ask(ctx, d, func(in *state.Inquiry) bool {
		return !slices.ContainsFunc(d.Sites, func(site decide.Site) bool {
			return site.Changed && site.Freeze == nil && site.Look(in).InForce(in.Now)
		})
	})
}

// Send makes the write of a step.
func (d *Decision) Send(ctx context.Context, s *decide.Step) (diff.Outcome, error) {
	if s.Action == decide.Roll {
		return apply.Restart(ctx, d.Target.ClientOf(s.Cluster), s.Ref, s.Live, s.Stamp)
	}
	return d.Write(s).Do(ctx)
}

// Write returns the request of a step. It asks again whatever must hold at the moment of the write.
func (d *Decision) Write(s *decide.Step) apply.Write {
	return apply.Write{
		Client: d.Target.ClientOf(s.Cluster), Ref: s.Ref, Object: s.Body(), Ownership: s.Ownership, Live: s.Live, Growth: s.Growth,
		Schema: d.SchemaOf(s), Overwrite: s.Overwrite, MayRecreate: s.MayRecreate, MustExist: s.MayExpire && !s.Overwrite,
		Autoscaled: func(ctx context.Context) (diff.Scaling, error) {
			d.autoscalers.Lock()
			defer d.autoscalers.Unlock()
			return askIn(ctx, d, d.autoscalers.World, func(in *state.Inquiry) diff.Scaling { return d.Autoscaled(in, s) })
		},
		WhyVolume: func(ctx context.Context, live *manifest.Object) (string, error) {
			return Ask(ctx, d, func(in *state.Inquiry) string { return decide.WhyVolume(in, s, live.Unstructured().GetUID()) })
		},
		BeforeRecreate: func(ctx context.Context, live *manifest.Object) error {
			meta := &metav1.ObjectMeta{UID: live.Unstructured().GetUID()}
			reason, err := Ask(ctx, d, func(in *state.Inquiry) string { return d.ReasonToStay(in, s, meta) })
			if reason != "" {
				return errors.New("not replaced, since " + reason)
			}
			return err
		},
	}
}
