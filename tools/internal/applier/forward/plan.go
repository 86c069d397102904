package forward

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The usual local ports are below those of node ports, which local clusters publish, and the ephemeral ones of every system.
const (
	firstLocal = 20000
	localCount = 10000
)

// place is a namespace of a cluster.
type place struct{ server, namespace string }

type serviceKey struct {
	place
	name string
}

// standing is what a Service is to a target.
type standing int

const (
	// foreign Services only keep their local ports free.
	foreign standing = iota
	// borrowed ones are forwarded when they are named.
	borrowed
	own
)

// service is one that is live, declared, or both.
type service struct {
	corev1.Service
	server   string
	standing standing
}

func (s *service) key() serviceKey { return serviceKey{place{s.server, s.Namespace}, s.Name} }

func (s *service) tcpPorts() []corev1.ServicePort {
	return slices.DeleteFunc(slices.Clone(s.Spec.Ports), func(port corev1.ServicePort) bool {
		return cmp.Or(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP
	})
}

// notFound is the error of a wish that a Service which was just applied may yet fulfil.
type notFound struct{ error }

// plan returns the ports to forward, sorted, and why some wishes have none. It gets all Services of the target's namespaces.
func plan(services []*service, wishes []Wish) (ports []Port, err error) {
	services = slices.SortedFunc(slices.Values(services), func(a, b *service) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.server, b.server))
	})
	usual := usualPorts(services, wishes)
	add := func(s *service, from corev1.ServicePort, wish Wish) {
		port := Port{
			Namespace: s.Namespace, Service: s.Name, Port: int(from.Port), Name: from.Name, Scheme: schemeOf(from),
			server: s.server, wish: wish,
		}
		port.hasNamesake = slices.ContainsFunc(services, func(other *service) bool { return other != s && other.Name == s.Name })
		port.Local = max(cmp.Or(wish.Local, usual[portKey{serviceKey: s.key(), port: port.Port}]), 0)
		if !slices.ContainsFunc(ports, func(other Port) bool { return other.key() == port.key() }) {
			ports = append(ports, port)
		}
	}
	for _, s := range services {
		if len(wishes) == 0 && s.standing == own {
			for _, port := range s.tcpPorts() {
				add(s, port, Wish{})
			}
		}
	}
	for _, wish := range wishes {
		s, chosen, problem := grant(wish, services)
		for _, port := range chosen {
			add(s, port, wish)
		}
		err = errors.Join(err, problem)
	}
	return ports, err
}

// usualPorts hashes each port to a local one. Of two that collide the older Service keeps it, so that
// adding one moves no other, whichever target it belongs to and whichever are forwarded.
func usualPorts(sorted []*service, wishes []Wish) map[portKey]int {
	byAge := slices.Clone(sorted)
	slices.SortStableFunc(byAge, func(a, b *service) int {
		if a.CreationTimestamp.IsZero() != b.CreationTimestamp.IsZero() {
			return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) // One that doesn't exist yet is the youngest.
		}
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	usual, taken := map[portKey]int{}, map[int]bool{}
	for _, wish := range wishes {
		taken[wish.Local] = true
	}
	for _, s := range byAge {
		for _, port := range s.tcpPorts() {
			sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s:%d", s.Namespace, s.Name, port.Port))
			offset := int(binary.BigEndian.Uint32(sum[:]) % localCount)
			for tries := 0; taken[firstLocal+offset] && tries < localCount; tries++ {
				offset = (offset + 1) % localCount
			}
			usual[portKey{serviceKey: s.key(), port: int(port.Port)}], taken[firstLocal+offset] = firstLocal+offset, true
		}
	}
	return usual
}

// grant returns the Service and the ports that a wish means.
func grant(wish Wish, services []*service) (*service, []corev1.ServicePort, error) {
	s, err := findService(wish, services)
	if err != nil {
		return nil, nil, err
	}
	ports := s.tcpPorts()
	var choices []string
	for _, port := range ports {
		choices = append(choices, Wish{Service: wish.Service, Namespace: wish.Namespace, Port: strconv.Itoa(int(port.Port))}.String())
	}
	ports = slices.DeleteFunc(ports, func(port corev1.ServicePort) bool {
		return wish.Port != "" && wish.Port != port.Name && wish.Port != strconv.Itoa(int(port.Port))
	})
	switch {
	case len(choices) == 0:
		return nil, nil, fmt.Errorf("%s: the Service has no TCP port, and Kubernetes can only forward TCP", wish)
	case len(ports) == 0:
		return nil, nil, notFound{fmt.Errorf("%s: the Service has no TCP port %s; it has %s", wish, wish.Port, strings.Join(choices, ", "))}
	case len(ports) > 1 && wish.Local > 0:
		return nil, nil, fmt.Errorf("%s: the Service has several ports; name one, as in %s=%d", wish, choices[0], wish.Local)
	}
	return s, ports, nil
}

// findService prefers the target's own to one that it borrows.
func findService(wish Wish, services []*service) (*service, error) {
	var names []string
	for _, wanted := range []standing{own, borrowed} {
		var found []*service
		for _, s := range services {
			if s.standing == wanted {
				if names = append(names, s.Name); wish.names(s) {
					found = append(found, s)
				}
			}
		}
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1 && found[0].Namespace == found[1].Namespace:
			return nil, fmt.Errorf("%s: several clusters have that Service; choose the target of one with --only", wish)
		case len(found) > 1:
			return nil, fmt.Errorf("%s: several namespaces have that Service; write %[2]s.%[3]s or %[2]s.%[4]s",
				wish, wish.Service, found[0].Namespace, found[1].Namespace)
		}
	}
	slices.Sort(names)
	return nil, notFound{fmt.Errorf("%s: the target has no such Service; it has %s", wish,
		cmp.Or(strings.Join(slices.Compact(names), ", "), "none"))}
}
