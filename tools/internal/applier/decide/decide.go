// Package decide works out what a run does. It does no I/O and reads no clock: what it needs
// to know, it asks for. Every verb, and every preview of one, reads its one result.
package decide

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// Decide returns the change set that takes the world to what is desired. If it returns questions,
// the change set is only a draft: add their answers to the world, and call it again.
//
// An error means that something could not be read. A run that must not go ahead has Refusals.
func Decide(desired *state.Desired, world *state.World, policy Policy) (*ChangeSet, []state.Question, error) {
	d := &decision{ChangeSet: newChangeSet(desired, policy), Inquiry: state.Inquiry{World: world}, inGraph: map[ownerKey]bool{}}
	for _, node := range d.Nodes {
		key, _ := d.keyOf(node)
		d.inGraph[key] = true
	}
	for _, phase := range phasesOf(policy.Verb) {
		if phase(d); len(d.Open) > 0 {
			return d.ChangeSet, d.Open, nil
		}
		if d.Err != nil {
			return nil, nil, d.Err
		}
	}
	return d.ChangeSet, nil, nil
}

// decision is a change set in the making.
type decision struct {
	*ChangeSet
	state.Inquiry
	// removers are the stacks whose `removed` counts, and former what `moved_from` has found in other namespaces.
	removers []*graph.Node
	former   []formerCopy
	// inGraph holds the keys of all nodes, whether or not the run covers them.
	inGraph map[ownerKey]bool
}

// A phase starts only when all that the earlier ones asked for is known.
type phase = func(*decision)

func phasesOf(verb Verb) []phase {
	type d = decision
	var (
		gather = []phase{(*d).readRecords, (*d).gatherSteps, (*d).gatherOwners}
		spare  = []phase{(*d).readMetadata, (*d).spareVolumes, (*d).findClaims, (*d).spareAlongWithVolumes}
		prune  = slices.Concat(
			gather, []phase{(*d).honourHolds, (*d).addRoot, (*d).findDropped, (*d).noteRenames},
			[]phase{(*d).settleOwnership, (*d).takeOverFromHelm, (*d).findLeftovers},
			spare, []phase{(*d).spareExempt, (*d).sparePasswords, (*d).spareReferenced, (*d).spareInhabited},
		)
		write = []phase{
			(*d).compareMetadata, (*d).growVolumes, (*d).compareContent, (*d).findTrials, (*d).scheduleHooks, (*d).preventReruns,
			(*d).leaveExempt, (*d).createOrReplace, (*d).checkDefinitions, (*d).warnOfNewValues, (*d).warnOfEarlierName,
		}
		arrange = []phase{(*d).settleEffects, (*d).arrangeStages}
	)
	switch verb {
	case Delete:
		return slices.Concat(
			gather, []phase{(*d).markLeaving, (*d).findDropped, (*d).letGoOfAliases},
			[]phase{(*d).settleOwnership, (*d).letGoOfRetired, (*d).letGoOfAll},
			spare, []phase{(*d).keepGenerated, (*d).spareInhabited}, arrange, []phase{(*d).requireRenders, (*d).dryRun, (*d).guard},
		)
	case Test:
		return slices.Concat(gather, []phase{(*d).settleOwnership, (*d).requireRenders, (*d).scheduleTests}, arrange, []phase{(*d).findImages, (*d).guard})
	case Hold:
		return append(gather, (*d).findDropped, (*d).chooseHolds, (*d).guard)
	case Restart:
		return []phase{(*d).readUnitRecords, (*d).findWorkloads, (*d).tryRolls, (*d).arrangeStages, (*d).markIdleStages, (*d).guard}
	case Describe:
		return []phase{(*d).gatherSteps, (*d).arrangeStages}
	case Affected:
		return append(prune, (*d).settleEffects, (*d).findAbandoned)
	case Status:
		return slices.Concat(prune, write, arrange, []phase{(*d).findLateStages, (*d).findNamespaces, (*d).dryRun, (*d).findFreezes})
	default:
		return slices.Concat(prune, write, arrange, []phase{
			(*d).findLateStages, (*d).findNamespaces, (*d).requireExternals, (*d).dryRun, (*d).findImages, (*d).guard,
		})
	}
}

func (d *decision) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...))
}

// unlessForbidden drops a refusal to read, where what may not be read is taken on trust.
func unlessForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func idOf(kind schema.GroupKind, namespace, name string) manifest.ID {
	return manifest.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// where returns the elements that keep accepts, in a new slice.
func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, each := range all {
		if keep(each) {
			kept = append(kept, each)
		}
	}
	return kept
}

// ListSome joins no more than most of some names, and counts the rest.
func ListSome(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
