package load

import (
	"context"
	"sync"

	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/claim"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/graph"
)

// recordAt is a unit as it was before rendering, which may change its id.
type recordAt struct {
	client        *kube.Client
	namespace, id string
}

// collection is what one request lists.
type collection struct {
	client    *kube.Client
	resource  api.Resource
	namespace string
}

// readAhead starts reading the metadata of the objects that the units' records list. A deploy asks about each of
// them, whether it is still declared or not, so the server can answer while this machine reads the manifests.
func (t *Target) readAhead(ctx context.Context, discovered func() error) {
	var units []recordAt
	for _, unit := range t.Units() {
		if t.Whole(unit) {
			units = append(units, recordAt{t.Client(unit), unit.Destination.Namespace, unit.ID})
		}
	}
	listings := make(chan map[collection]state.Listing, 1)
	t.ahead = listings
	go func() {
		defer close(listings)
		// The records come first: metadata that is older than they are would make another run's write look like a hand edit.
		if records := t.recordsAt(ctx, units); discovered() == nil {
			listings <- survey(ctx, recordedNames(records))
		}
	}()
}

// recordsAt leaves out what cannot be read. The decision gets the same error, and reports it.
func (t *Target) recordsAt(ctx context.Context, units []recordAt) map[recordAt]*state.Record {
	var group sync.WaitGroup
	opened := map[storeKey]bool{}
	for _, at := range units {
		if key := (storeKey{at.client.Server, at.namespace}); !opened[key] {
			opened[key] = true
			group.Go(func() { _, _ = t.Store(ctx, at.client, at.namespace) })
		}
	}
	group.Wait()
	records := map[recordAt]*state.Record{}
	for _, at := range units {
		if store, err := t.Store(ctx, at.client, at.namespace); err == nil && store.Get(at.id) != nil {
			records[at] = store.Get(at.id)
		}
	}
	return records
}

// recordedNames leaves out the custom kinds that have several versions. A record doesn't say which of them
// is declared, and reading another may need a conversion webhook that is down.
func recordedNames(records map[recordAt]*state.Record) map[collection][]string {
	names := map[collection][]string{}
	for at, record := range records {
		kinds := at.client.Kinds()
		for _, entry := range record.Objects {
			kind := entry.GroupKind()
			resource, served := kinds.AnyResource(kind)
			if served && entry.State != state.Hook && (!kinds.Versioned[kind] || manifest.IsBuiltin(kind)) {
				in := collection{at.client, resource, resource.At(entry.ID).Namespace}
				names[in] = append(names[in], entry.Name)
			}
		}
	}
	return names
}

func survey(ctx context.Context, names map[collection][]string) map[collection]state.Listing {
	var group sync.WaitGroup
	var mutex sync.Mutex
	listings := map[collection]state.Listing{}
	for in, names := range names {
		group.Go(func() {
			byName, whole, err := in.client.Survey(ctx, api.Ref{Resource: in.resource, Namespace: in.namespace}, names, claim.Selector)
			mutex.Lock()
			defer mutex.Unlock()
			listings[in] = state.Listing{ByName: byName, Whole: whole, Err: in.client.Explain(err)}
		})
	}
	group.Wait()
	return listings
}

// TakeListings waits for the metadata that Options.ReadAhead has asked for. Only the first call
// gets it, since a later decision must see what has happened meanwhile.
func (t *Target) TakeListings(clusters map[graph.Cluster]*state.Cluster) map[state.Collection]state.Listing {
	if t.ahead == nil {
		return nil
	}
	listings := map[state.Collection]state.Listing{}
	for in, listing := range <-t.ahead {
		for _, cluster := range clusters {
			if t.ClientOf(cluster) == in.client {
				listings[state.Collection{Cluster: cluster, Resource: in.resource, Namespace: in.namespace}] = listing
			}
		}
	}
	return listings
}
