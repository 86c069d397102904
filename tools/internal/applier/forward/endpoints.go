package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"rules_k8s_stack/tools/internal/cluster/tunnel"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// hopeless is a failure that no wait mends.
type hopeless struct{ error }

func (e hopeless) Unwrap() error { return e.error }

// endpoints returns where a connection to a port can go now, best first, or why nowhere.
func (l *look) endpoints(ctx context.Context, to Port) (found []tunnel.Endpoint, _ error) {
	s, err := l.service(ctx, to.Namespace, to.Service)
	if err != nil {
		return nil, err
	}
	ports := s.tcpPorts()
	at := slices.IndexFunc(ports, func(port corev1.ServicePort) bool { return int(port.Port) == to.Port })
	switch {
	case at < 0:
		return nil, fmt.Errorf("the Service in namespace %q has no port %d; `apply` the target", s.Namespace, to.Port)
	case len(s.Spec.Selector) == 0:
		found, err = l.listedEndpoints(ctx, s, ports[at])
	default:
		// Pods tell sooner than EndpointSlices do, and say which is the newest.
		selector := labels.SelectorFromValidatedSet(s.Spec.Selector)
		var pods []corev1.Pod
		pods, err = read[corev1.Pod](ctx, l, manifest.Pod, s.Namespace, func(pod *manifest.Object) bool {
			return selector.Matches(labels.Set(pod.Labels()))
		})
		if err == nil {
			found, err = choose(pods, ports[at])
		}
	}
	for i := range found {
		found[i].Client = l.client
	}
	return found, err
}

// service follows aliases to the Service that they stand for.
func (l *look) service(ctx context.Context, namespace, name string) (*service, error) {
	const maxAliases = 4
	for range maxAliases {
		live, err := read[corev1.Service](ctx, l, manifest.Service, namespace, func(s *manifest.Object) bool { return s.Name() == name })
		switch {
		case err != nil:
			return nil, err
		case len(live) == 0:
			return nil, fmt.Errorf("namespace %q has no Service %s; `apply` the target", namespace, name)
		case live[0].Spec.Type != corev1.ServiceTypeExternalName:
			return &service{Service: live[0]}, nil
		}
		parts := strings.Split(live[0].Spec.ExternalName, ".")
		if len(parts) < 3 || parts[2] != "svc" {
			return nil, hopeless{fmt.Errorf("it is an ExternalName Service for %s, which is outside the cluster; connect to that host directly",
				live[0].Spec.ExternalName)}
		}
		name, namespace = parts[0], parts[1]
	}
	return nil, hopeless{fmt.Errorf("its externalName forms a loop, through %s in namespace %q", name, namespace)}
}

// choose returns the pods that are ready, newest first: a rollout ends those last, and they have the latest code.
func choose(pods []corev1.Pod, port corev1.ServicePort) (found []tunnel.Endpoint, _ error) {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(pods) == 0 {
		return nil, errNoPods
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return readySince(&pod) == nil })
	if len(pods) == 0 {
		return nil, errNoneReady
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			readySince(&b).Compare(*readySince(&a)), cmp.Compare(b.Name, a.Name))
	})
	for _, pod := range pods {
		if number := targetPort(&pod, port); number != 0 {
			found = append(found, tunnel.Endpoint{Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID, Port: number})
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("its targetPort is %q, and no container of pod %s has a port of that name",
			port.TargetPort.StrVal, pods[0].Name)
	}
	return found, nil
}

// readySince is nil of a pod that is not ready.
func readySince(pod *corev1.Pod) *time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return &condition.LastTransitionTime.Time
		}
	}
	return nil
}

// targetPort is 0 if a pod lacks the port's name.
func targetPort(pod *corev1.Pod, port corev1.ServicePort) int32 {
	if port.TargetPort.Type == intstr.Int {
		return cmp.Or(port.TargetPort.IntVal, port.Port)
	}
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		for _, own := range container.Ports {
			if own.Name == port.TargetPort.StrVal && cmp.Or(own.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
				return own.ContainerPort
			}
		}
	}
	return 0
}

// listedEndpoints serves a Service with no selector, for which an operator names the pods, such as a database's primary.
func (l *look) listedEndpoints(ctx context.Context, s *service, port corev1.ServicePort) (found []tunnel.Endpoint, _ error) {
	lists, err := read[discoveryv1.EndpointSlice](ctx, l, endpointSlice, s.Namespace, func(list *manifest.Object) bool {
		return list.Labels()[discoveryv1.LabelServiceName] == s.Name
	})
	if err != nil {
		return nil, err
	}
	for _, list := range lists {
		at := slices.IndexFunc(list.Ports, func(own discoveryv1.EndpointPort) bool {
			return own.Port != nil && *cmp.Or(own.Name, new("")) == port.Name
		})
		for _, endpoint := range list.Endpoints {
			if pod := endpoint.TargetRef; at >= 0 && pod != nil && pod.Kind == "Pod" && *cmp.Or(endpoint.Conditions.Ready, new(true)) {
				namespace := cmp.Or(pod.Namespace, s.Namespace)
				found = append(found, tunnel.Endpoint{
					Namespace: namespace, Pod: pod.Name, UID: cmp.Or(pod.UID, types.UID(namespace+"/"+pod.Name)),
					Port: *list.Ports[at].Port,
				})
			}
		}
	}
	if len(found) == 0 {
		return nil, errNoneListed
	}
	slices.SortFunc(found, func(a, b tunnel.Endpoint) int { return cmp.Compare(a.Pod, b.Pod) })
	return found, nil
}

var (
	errNoPods     = errors.New("the Service selects no pod; check its selector, and that the workload has replicas")
	errNoneReady  = errors.New("none of its pods is ready; `describe` and `logs` show why")
	errNoneListed = errors.New("the Service has no selector, and its EndpointSlices name no pod that is ready")
)
