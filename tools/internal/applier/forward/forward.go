// Package forward serves a target's Services on local ports. Each connection goes to a pod that
// is ready at that moment, so a port outlives rollouts.
package forward

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"rules_k8s_stack/tools/internal/applier/load"
	"rules_k8s_stack/tools/internal/cluster/tunnel"
	"rules_k8s_stack/tools/internal/object/manifest"
	"rules_k8s_stack/tools/internal/object/redact"
)

// Options say what to forward.
type Options struct {
	// Wishes are the parsed arguments. With none, every TCP port of the target's Services is forwarded.
	Wishes []Wish
	// Trouble hears of connections that failed, from any goroutine, with no repetitions or Secret values.
	Trouble func(error)
	// Command returns the command line that forwards some wishes, for a message.
	Command func(wishes []Wish) string
}

// Forwarder has the local ports of one target, through all its builds.
type Forwarder struct {
	options  Options
	lifetime context.Context
	end      context.CancelFunc
	watches  watches
	tunnels  tunnel.Pool
	changed  chan struct{}

	// using keeps calls of Use apart. last is the target of the latest, and owners holds those of Services that were looked up.
	using  sync.Mutex
	last   *load.Target
	owners map[types.UID]*metav1.ObjectMeta

	mutex     sync.Mutex
	listeners map[portKey]*listener
	// secrets knows the values of all builds, since an old pod may still have an old one.
	secrets redact.Scrubber
}

// New returns a Forwarder with no ports yet. It must be closed.
func New(options Options) *Forwarder {
	f := &Forwarder{
		options: options, changed: make(chan struct{}, 1),
		owners: map[types.UID]*metav1.ObjectMeta{}, listeners: map[portKey]*listener{},
	}
	f.lifetime, f.end = context.WithCancel(context.Background())
	f.watches = watches{lifetime: f.lifetime, mirrors: map[watchKey]*mirror{}, onServices: func() {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}}
	return f
}

// Changed receives when Use may find other ports in the same target, such as those of a Service that an operator has just made.
func (f *Forwarder) Changed() <-chan struct{} { return f.changed }

// Use opens the ports that a target has gained and closes those that it has lost, and returns the former. The others keep their
// connections. An error tells of the ports that are not open, and doesn't bear on the rest. ctx bounds only this call.
func (f *Forwarder) Use(ctx context.Context, t *load.Target) (opened []Port, err error) {
	f.using.Lock()
	defer f.using.Unlock()
	f.mutex.Lock()
	f.secrets = redact.Union(f.secrets, t.Secrets)
	f.mutex.Unlock()
	s, err := newSurvey(ctx, t, f.options.Wishes)
	if err != nil {
		return nil, err
	}
	services, unread := f.services(ctx, s)
	ports, err := plan(services, f.options.Wishes)
	if _, maybeNew := errors.AsType[notFound](err); maybeNew && f.last != nil && f.last != t {
		f.watches.forget(manifest.Service) // The new build may have just made it.
		services, unread = f.services(ctx, s)
		ports, err = plan(services, f.options.Wishes)
	}
	if f.last = t; ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.lifetime.Err() != nil {
		return nil, net.ErrClosed
	}
	if unread == nil {
		f.closeAllBut(ports)
	}
	for _, port := range ports {
		if f.listeners[port.key()] != nil {
			continue
		}
		if problem := f.listen(s, &port); problem != nil {
			err = errors.Join(err, problem)
		} else {
			opened = append(opened, port)
		}
	}
	return opened, errors.Join(unread, err)
}

// closeAllBut is called with the mutex held.
func (f *Forwarder) closeAllBut(ports []Port) {
	wanted := map[portKey]bool{}
	for _, port := range ports {
		wanted[port.key()] = true
	}
	for key, l := range f.listeners {
		if !wanted[key] {
			l.close()
			delete(f.listeners, key)
		}
	}
}

// listen fills in a port that was left to the system. The caller holds the mutex.
func (f *Forwarder) listen(s *survey, port *Port) error {
	const inUseOnWindows = syscall.Errno(10048)
	ctx, end := context.WithCancel(f.lifetime)
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp4", net.JoinHostPort(loopback, strconv.Itoa(port.Local)))
	if err != nil {
		end()
		if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, inUseOnWindows) {
			return fmt.Errorf("%s: local port %d is in use, perhaps by another `forward` or `dev`. To use a free one, run:\n  %s",
				port, port.Local, f.instead(*port))
		}
		return fmt.Errorf("%s: %w. To use another local port, run:\n  %s", port, err, f.instead(*port))
	}
	port.Local = socket.Addr().(*net.TCPAddr).Port
	l := &listener{Port: *port, socket: socket, client: s.clients[port.key().place], end: end, told: map[string]time.Time{}}
	f.listeners[port.key()] = l
	go f.accept(ctx, l)
	return nil
}

// instead returns the command that leaves a port's local one to the system.
func (f *Forwarder) instead(port Port) string {
	other := port.wish
	if other.Local = AnyPort; other.Service == "" {
		other.Service, other.Port = port.Service, strconv.Itoa(port.Port)
		if port.hasNamesake {
			other.Namespace = port.Namespace
		}
	}
	wishes := []Wish{other}
	for _, wish := range f.options.Wishes {
		if wish != port.wish {
			wishes = append(wishes, wish)
		}
	}
	return f.options.Command(wishes)
}

// Close frees the local ports and ends their connections. It waits for nothing.
func (f *Forwarder) Close() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.end()
	f.closeAllBut(nil)
	f.tunnels.Drain()
}
