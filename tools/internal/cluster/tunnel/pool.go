// Package tunnel carries TCP connections to pods through the API server.
package tunnel

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/streaming/pkg/httpstream"

	"rules_k8s_stack/tools/internal/cluster/kube"
)

const (
	// maxIdle bounds the unused tunnels to one pod, and idleTime how long each is kept.
	maxIdle  = 8
	idleTime = 2 * time.Minute
)

// Endpoint is a port of a pod.
type Endpoint struct {
	Client         *kube.Client
	Namespace, Pod string
	// UID tells a StatefulSet's pod from the one that had its name before.
	UID  types.UID
	Port int32
}

// Pool keeps tunnels for the next connection to their pod, which then costs no request. Its zero value is ready for use.
//
// A tunnel carries one connection at a time, though it could carry many: its streams have no flow control,
// so a client that stops reading would stall the others, and an error on one stream can end them all.
type Pool struct {
	mutex sync.Mutex
	idle  map[types.UID][]*tunnel
}

type tunnel struct {
	httpstream.Connection
	pod types.UID
	// requests counts the connections that it has carried.
	requests int
	expiry   *time.Timer
}

// discard doesn't wait, since closing writes to a peer that may not be reading.
func (t *tunnel) discard() { go func() { _ = t.Close() }() }

// take returns the tunnel to a pod that was used last, or nil.
func (p *Pool) take(pod types.UID) *tunnel {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	idle := p.idle[pod]
	if len(idle) == 0 {
		return nil
	}
	t := idle[len(idle)-1]
	t.expiry.Stop()
	p.remove(t)
	return t
}

// remove reports whether a tunnel was idle. The caller holds the mutex.
func (p *Pool) remove(t *tunnel) bool {
	at := slices.Index(p.idle[t.pod], t)
	if at < 0 {
		return false
	}
	if p.idle[t.pod] = slices.Delete(p.idle[t.pod], at, at+1); len(p.idle[t.pod]) == 0 {
		delete(p.idle, t.pod)
	}
	return true
}

func (p *Pool) keep(t *tunnel) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle[t.pod]) >= maxIdle {
		t.discard()
		return
	}
	if p.idle == nil {
		p.idle = map[types.UID][]*tunnel{}
	}
	p.idle[t.pod] = append(p.idle[t.pod], t)
	t.expiry = time.AfterFunc(idleTime, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.remove(t) {
			t.discard()
		}
	})
}

// Drain closes the idle tunnels.
func (p *Pool) Drain() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, idle := range p.idle {
		for _, t := range idle {
			t.expiry.Stop()
			t.discard()
		}
	}
	clear(p.idle)
}

// open starts a connection, on an idle tunnel if one still works.
func (p *Pool) open(ctx context.Context, to Endpoint) (*streams, error) {
	for t := p.take(to.UID); t != nil; t = p.take(to.UID) {
		s, err := t.open(ctx, to.Port)
		if err == nil {
			return s, nil
		}
		if errors.Is(err, errSilent) {
			p.Drain() // The machine has slept or changed networks, so the others are dead too.
		}
	}
	t, err := dial(ctx, to)
	if err != nil {
		return nil, err
	}
	return t.open(ctx, to.Port)
}

func (t *tunnel) isClosed() bool {
	select {
	case <-t.CloseChan():
		return true
	default:
		return false
	}
}
