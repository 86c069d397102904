package forward

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func second(n int) metav1.Time { return metav1.NewTime(time.Unix(int64(1e9+n), 0)) }

func newService(namespace, name string, is standing, ports ...corev1.ServicePort) *service {
	return &service{standing: is, Service: corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{Ports: ports},
	}}
}

func TestWishes(t *testing.T) {
	services := []*service{
		newService("dev", "web", own, corev1.ServicePort{Name: "http", Port: 80}, corev1.ServicePort{Name: "secure", Port: 443}),
		newService("dev", "db", own, corev1.ServicePort{Port: 5432}),
		newService("data", "db", own, corev1.ServicePort{Port: 5432}),
		newService("dev", "dns", own, corev1.ServicePort{Port: 53, Protocol: corev1.ProtocolUDP}),
		newService("dev", "users", borrowed, corev1.ServicePort{Port: 80}),
		newService("dev", "other", foreign, corev1.ServicePort{Port: 80}),
	}
	// People keep these numbers in bookmarks, so they must not change with a release.
	for arguments, want := range map[string]string{
		"": "db:5432 tcp://127.0.0.1:22520, db:5432 tcp://127.0.0.1:26541, " +
			"web:80 http://127.0.0.1:28584, web:443 https://127.0.0.1:23631",
		"web:80 svc/web:http":   "web:80 http://127.0.0.1:28584",
		"web:80=8080 db.data=0": "web:80 http://127.0.0.1:8080, db:5432 tcp://127.0.0.1:0",
		"web:80 users=28584":    "web:80 http://127.0.0.1:28585, users:80 http://127.0.0.1:28584",
		"web=8080":              "web=8080: the Service has several ports; name one, as in web:80=8080",
		"web:81":                "web:81: the Service has no TCP port 81; it has web:80, web:443",
		"db":                    "db: several namespaces have that Service; write db.data or db.dev",
		"dns":                   "dns: the Service has no TCP port, and Kubernetes can only forward TCP",
		"other":                 "other: the target has no such Service; it has db, dns, users, web",
		"web=70000":             "web=70000: a local port is at most 65535",
		"8080:web:80":           `"8080:web:80" is not SERVICE[:PORT][=LOCAL_PORT]; write, for example, web, web:80 or web:80=8080`,
	} {
		var ports []Port
		wishes, err := Parse(strings.Fields(arguments))
		if err == nil {
			ports, err = plan(services, wishes)
		}
		var got []string
		for _, port := range ports {
			got = append(got, port.String()+" "+port.URL())
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("forward %s: %s", arguments, diff)
		}
	}
}

// A thousand ports among ten thousand collide some fifty times.
func TestAddingServicesMovesNoPort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var services []*service
	known := map[string]int{}
	for round := range 10 {
		for _, s := range services {
			if s.CreationTimestamp.IsZero() {
				s.CreationTimestamp = second(round)
			}
		}
		for range 100 {
			services = append(services, newService("dev", fmt.Sprint("s", random.Uint64()), own, corev1.ServicePort{Port: 80}))
		}
		random.Shuffle(len(services), func(i, j int) { services[i], services[j] = services[j], services[i] })
		ports, err := plan(services, nil)
		if err != nil || len(ports) != len(services) {
			t.Fatalf("%d ports for %d Services: %v", len(ports), len(services), err)
		}
		taken := map[int]bool{}
		for _, port := range ports {
			before := known[port.Service]
			if taken[port.Local] || port.Local < 20000 || port.Local > 29999 || (before != 0 && before != port.Local) {
				t.Fatalf("%s has the local port %d, and had %d; taken: %t", port, port.Local, before, taken[port.Local])
			}
			known[port.Service], taken[port.Local] = port.Local, true
		}
	}
}

func TestChoosingPods(t *testing.T) {
	pod := func(name string, created int, ready corev1.ConditionStatus, port int32) corev1.Pod {
		return corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: second(created)},
			Spec: corev1.PodSpec{Containers: []corev1.Container{
				{}, {Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: port}}},
			}},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		}
	}
	old, newer := pod("old", 1, "True", 1), pod("newer", 2, "True", 2)
	starting, ending := pod("starting", 3, "False", 3), pod("ending", 4, "True", 4)
	ending.DeletionTimestamp = new(second(5))
	all := []corev1.Pod{old, ending, newer, starting}
	for _, test := range []struct {
		pods   []corev1.Pod
		target intstr.IntOrString
		want   []string
	}{
		{all, intstr.FromString("http"), []string{"newer:2", "old:1"}},
		{all, intstr.FromInt32(8080), []string{"newer:8080", "old:8080"}},
		{all, intstr.FromString("web"), []string{`its targetPort is "web", and no container of pod newer has a port of that name`}},
		{[]corev1.Pod{starting, ending}, intstr.FromInt32(80), []string{errNoneReady.Error()}},
		{[]corev1.Pod{ending}, intstr.FromInt32(80), []string{errNoPods.Error()}},
	} {
		var got []string
		endpoints, err := choose(test.pods, corev1.ServicePort{Port: 80, TargetPort: test.target})
		for _, to := range endpoints {
			got = append(got, fmt.Sprint(to.Pod, ":", to.Port))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
