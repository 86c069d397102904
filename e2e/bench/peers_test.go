package bench

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"rules_k8s_stack/e2e/testcluster"
	"rules_k8s_stack/e2e/testproxy"
)

var (
	thousand = flag.Int("services", 250, "how many services stand for 1,000 objects; fewer try a benchmark out")
	kappPath = flag.String("kapp", "", "the `path` of kapp, to measure it too; conda-forge has none for ./dev to install")
)

// repeats is how often a run that takes a fraction of a second is measured in each round.
const repeats = 5

const (
	firstApply   = "first apply"
	noChange     = "nothing changed"
	changedDiff  = "one changed: diff"
	changedApply = "one changed: apply"
)

// client is a program, and the words that follow it for a chart directory of manifests.
type client struct {
	name        string
	apply, diff []string
	// slow clients run once, and skip what would take minutes.
	slow bool
	// quick clients repeat their work, since noise is a large part of their time.
	quick bool
}

// applier doesn't wait for readiness, since kubectl and Helm don't.
func applier(t testing.TB) client {
	program := testcluster.Binary(t, "applier")
	return client{
		name:  "applier",
		apply: []string{program, "apply", "--id=bench", "--wait=false"},
		diff:  []string{program, "diff", "--id=bench"},
		quick: true,
	}
}

var (
	serverSide = client{
		name:  "kubectl --server-side",
		apply: []string{"kubectl", "apply", "--server-side"},
		diff:  []string{"kubectl", "diff", "--server-side"},
	}
	clientSide = client{name: "kubectl", apply: []string{"kubectl", "apply"}, slow: true}
	helm       = client{name: "helm", apply: []string{"helm", "upgrade", "--install", "bench"}}
)

// kapp returns that client, if it was asked for. Like ours, it writes only what has changed.
func kapp() []client {
	if *kappPath == "" {
		return nil
	}
	deploy := []string{*kappPath, "deploy", "--app=bench", "--yes", "--wait=false"}
	return []client{{name: "kapp", apply: deploy, diff: append(slices.Clone(deploy), "--diff-run", "--diff-changes")}}
}

// turns is how often a client repeats its work on objects that are in place.
func (c client) turns() int {
	if c.quick {
		return repeats
	}
	return 1
}

func chartOf(t testing.TB, manifests string) string {
	return write(t, "Chart.yaml", "{apiVersion: v2, name: bench, version: 1.0.0}", "templates/all.yaml", manifests)
}

func (c client) words(verb []string, chart, kubeconfig string) []string {
	if c.name == helm.name {
		return slices.Concat(verb, []string{chart, "--kubeconfig", kubeconfig})
	}
	return slices.Concat(verb, []string{"-f", filepath.Join(chart, "templates"), "--kubeconfig", kubeconfig})
}

// onFreshCluster hands do a kubeconfig that adds latency to each round trip.
func onFreshCluster(b *testing.B, name string, latency time.Duration, do func(*testing.B, *testcluster.Cluster, string)) {
	b.Run(name, func(b *testing.B) {
		cluster := testcluster.Start(b)
		kubeconfig := cluster.Kubeconfig
		if latency > 0 {
			proxy := testproxy.ForCluster(b, cluster.Config)
			proxy.Add(testproxy.Rule{Action: testproxy.Delay(latency)})
			kubeconfig = proxy.Kubeconfig
		}
		do(b, cluster, kubeconfig)
	})
}

func BenchmarkLoopback(b *testing.B) { besidePeers(b, "1,000 objects, on loopback", 0) }

func BenchmarkLatency(b *testing.B) {
	besidePeers(b, "1,000 objects, with 20 ms added to each round trip", 20*time.Millisecond)
}

func besidePeers(b *testing.B, title string, latency time.Duration) {
	m, results := newMeter(b), &table{title: title}
	defer results.print()
	var charts []string
	for revision := range repeats + 1 {
		charts = append(charts, chartOf(b, Services(*thousand, revision)))
	}
	clients := append([]client{applier(b), serverSide}, kapp()...)
	if !testing.Short() {
		clients = append(clients, helm, clientSide)
	}
	for round := range *rounds {
		for i, c := range clients {
			// Each of a peer's requests waits for the last, so with latency its time hardly varies.
			if round > 0 && (c.slow || (latency > 0 && i > 0)) {
				continue
			}
			onFreshCluster(b, c.name, latency, func(b *testing.B, cluster *testcluster.Cluster, kubeconfig string) {
				measure := func(work string, verb []string, chart string) {
					results.add(work, c.name, counted(b, cluster, func() sample {
						return m.run(b, c.words(verb, chart, kubeconfig)...)
					}))
				}
				if measure(firstApply, c.apply, charts[0]); c.slow && latency > 0 {
					return
				}
				settle(b, cluster)
				for turn := range c.turns() {
					deployed, edited := charts[turn], charts[turn+1]
					if measure(noChange, c.apply, deployed); c.diff == nil || (latency > 0 && i > 0) {
						continue
					}
					if i == 0 || !testing.Short() {
						measure(changedDiff, c.diff, edited)
					}
					measure(changedApply, c.apply, edited)
				}
			})
		}
		onFreshCluster(b, "floor", latency, func(b *testing.B, cluster *testcluster.Cluster, kubeconfig string) {
			results.add(firstApply, "floor", counted(b, cluster, func() sample { return floorApply(b, kubeconfig, *thousand) }))
			settle(b, cluster)
			for range repeats {
				results.add(noChange, "floor", counted(b, cluster, func() sample { return floorLook(b, kubeconfig) }))
			}
		})
	}
}

func BenchmarkKubePrometheus(b *testing.B) {
	root := os.Getenv("K8S_STACK_REAL_INPUTS")
	if root == "" {
		b.Skip("K8S_STACK_REAL_INPUTS must name the directory that holds manifests/kube-prometheus")
	}
	m, results, dir := newMeter(b), &table{title: "kube-prometheus"}, filepath.Join(root, "manifests", "kube-prometheus")
	defer results.print()
	setup := slices.Concat(serverSide.apply, []string{"-f", filepath.Join(dir, "setup")})
	rest := slices.Concat(serverSide.apply, []string{"-f", dir})
	ours := [][]string{slices.Concat(applier(b).apply, []string{"-f", dir})}
	for range *rounds {
		for _, c := range []struct {
			client
			first, again [][]string
		}{
			{applier(b), ours, ours},
			{
				serverSide,
				[][]string{setup, {"kubectl", "wait", "--for=condition=Established", "--all", "crd"}, rest},
				[][]string{append(slices.Clone(rest), "-R")},
			},
		} {
			onFreshCluster(b, c.name, 0, func(b *testing.B, cluster *testcluster.Cluster, kubeconfig string) {
				measure := func(work string, steps [][]string) {
					results.add(work, c.name, counted(b, cluster, func() (all sample) {
						for _, words := range steps {
							step := m.run(b, slices.Concat(words, []string{"--kubeconfig", kubeconfig})...)
							all.took, all.resident = all.took+step.took, max(all.resident, step.resident)
						}
						return all
					}))
				}
				measure(firstApply, c.first)
				settle(b, cluster)
				for range c.turns() {
					measure(noChange, c.again)
				}
			})
		}
	}
}
