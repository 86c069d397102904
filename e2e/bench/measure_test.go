package bench

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"rules_k8s_stack/e2e/testbazel"
	"rules_k8s_stack/e2e/testcluster"
)

var rounds = flag.Int("rounds", 3, "how many fresh control planes each client gets")

func TestMain(m *testing.M) { testcluster.Main(m, testbazel.Shutdown) }

// sample is one run of one client.
type sample struct {
	took, cpu        time.Duration
	resident         int64
	requests, writes int
}

// meter runs programs, and reports their time and memory.
type meter struct{ peak string }

func newMeter(t testing.TB) meter {
	m := meter{filepath.Join(t.TempDir(), "peak")}
	if output, err := exec.Command("go", "build", "-o", m.peak, "./peak").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return m
}

func (m meter) run(t testing.TB, words ...string) (s sample) {
	t.Helper()
	file := m.peak + ".out"
	output, err := exec.Command(m.peak, append([]string{file}, words...)...).CombinedOutput()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if err != nil && (!ok || exit.ExitCode() != 1 || !slices.Contains(words, "diff")) {
		t.Fatalf("%v: %v\n%s", words, err, output[max(0, len(output)-2000):])
	}
	text, err := os.ReadFile(file)
	if err == nil {
		_, err = fmt.Sscan(string(text), &s.took, &s.cpu, &s.resident)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// counted adds the requests that reach a cluster meanwhile, its controllers' aside.
func counted(t testing.TB, cluster *testcluster.Cluster, do func() sample) sample {
	before := len(cluster.Audit(t))
	s := do()
	for _, request := range cluster.Audit(t)[before:] {
		if request.User == testcluster.AdminUser {
			if s.requests++; request.IsWrite() {
				s.writes++
			}
		}
	}
	return s
}

// settle waits for the controllers to finish with what a client has written, since that is no client's work.
func settle(t testing.TB, cluster *testcluster.Cluster) {
	writes := func() int {
		return len(slices.DeleteFunc(cluster.Audit(t), func(r testcluster.Request) bool {
			return !r.IsWrite() || r.Resource == "leases"
		}))
	}
	for before, after := -1, writes(); before != after; before, after = after, writes() {
		time.Sleep(700 * time.Millisecond)
	}
}

// table gathers samples by work and client. The first client of a work is the one that ratios refer to.
type table struct {
	title string
	rows  []*row
}

type row struct {
	work, client string
	samples      []sample
}

func (t *table) add(work, client string, s sample) {
	at := slices.IndexFunc(t.rows, func(r *row) bool { return r.work == work && r.client == client })
	if at < 0 {
		at = len(t.rows)
		for i, r := range t.rows {
			if r.work == work {
				at = i + 1
			}
		}
		t.rows = slices.Insert(t.rows, at, &row{work: work, client: client})
	}
	t.rows[at].samples = append(t.rows[at].samples, s)
}

func (t *table) print() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\n%s\nWORK\tCLIENT\tMEDIAN\tRANGE\tRUNS\tRATIO\tREQUESTS\tWRITES\tPEAK\n", t.title)
	first := map[string]time.Duration{}
	for _, r := range t.rows {
		slices.SortFunc(r.samples, func(a, b sample) int { return int(a.took - b.took) })
		median, resident := r.samples[len(r.samples)/2], int64(0)
		median.took = (median.took + r.samples[(len(r.samples)-1)/2].took) / 2
		for _, s := range r.samples {
			resident = max(resident, s.resident)
		}
		if first[r.work] == 0 {
			first[r.work] = median.took
		}
		fmt.Fprintf(out, "%s\t%s\t%.3f s\t%.3f-%.3f\t%d\t%.2fx\t%d\t%d\t%s\n", r.work, r.client, median.took.Seconds(),
			r.samples[0].took.Seconds(), r.samples[len(r.samples)-1].took.Seconds(), len(r.samples),
			float64(median.took)/float64(first[r.work]), median.requests, median.writes,
			strings.Replace(fmt.Sprintf(" %d MB", resident/1e6), " 0 MB", "-", 1))
	}
	_ = out.Flush()
}

// write puts files, given as pairs of path and content, into a new directory.
func write(t testing.TB, pairs ...string) string {
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pair[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
