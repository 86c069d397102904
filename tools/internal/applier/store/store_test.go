package store

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rules_k8s_stack/e2e/testcluster"
	"rules_k8s_stack/tools/internal/applier/state"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/spec/plan"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func TestVersion1OpensWhole(t *testing.T) {
	fixture, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	records, err := decode(fixture)
	if err != nil {
		t.Fatal(err)
	}
	data, err := encode(records)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(data, fixture) {
		t.Errorf("something was lost:\n%s", data)
	}
	// Which Secret holds an id is part of the format too.
	store := &Store{shards: [shardCount]*shard{{name: "0"}, {name: "1"}, {name: "2"}, {name: "3"}}}
	got := ""
	for _, id := range []string{"shop//:api", "shop//:backend", "shop//:db", "a", "b", "e2e//x:y"} {
		got += store.shardOf(id).name
	}
	if got != "233000" {
		t.Errorf("ids have moved between Secrets: %s", got)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	if _, err := decode([]byte(`{"version":2,"records":{}}`)); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestLargeRecordsAreSplitAndTheirPartsCleanedUp(t *testing.T) {
	cluster := testcluster.Shared(t)
	namespace := cluster.Namespace(t)
	client, err := kube.Connect(kube.Config{Kubeconfig: cluster.Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	open := func() *Store {
		store, err := Open(t.Context(), client, namespace)
		if err != nil {
			t.Fatal(err)
		}
		return store
	}
	secrets := func() []string {
		return strings.Fields(cluster.Kubectl(t, "", "get", "secrets", "-n", namespace, "-o", "name"))
	}
	update := func(store *Store, edit state.Edit) {
		if err := store.Update(t.Context(), []Change{{ID: "big", Edit: edit}}); err != nil {
			t.Fatal(err)
		}
	}
	var entries []state.Entry
	for i := range 40_000 {
		entries = append(entries, state.Entry{ID: manifest.ID{Kind: "K", Name: fmt.Sprintf("%06d", i)}, Hash: rand.Text(), Fingerprint: rand.Text()})
	}

	// The second writer's copy is stale, and must not undo the first's work.
	first, second := open(), open()
	update(first, func(r *state.Record) bool { r.Kind, r.Objects = plan.Unit, entries; return true })
	update(second, func(r *state.Record) bool { r.Revision = 7; return true })
	if got := open().Get("big"); got.Revision != 7 || !cmp.Equal(got.Objects[39_999], entries[39_999]) || len(got.Objects) != len(entries) {
		t.Errorf("read back revision %d and %d objects", got.Revision, len(got.Objects))
	}
	parts := secrets()
	if len(parts) != 2 {
		t.Fatalf("stored in %v, want a head and one part", parts)
	}

	intact := open()
	cluster.Kubectl(t, "", "delete", "-n", namespace, parts[1])
	if err := open().Check("big"); err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("with a part gone, got %v", err)
	}
	update(intact, func(r *state.Record) bool { r.Revision++; return true })
	update(open(), func(*state.Record) bool { return false })
	if left := secrets(); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
