package forward

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"rules_k8s_stack/tools/internal/base/backoff"
	"rules_k8s_stack/tools/internal/cluster/kube"
	"rules_k8s_stack/tools/internal/cluster/tunnel"
)

const (
	// podPatience is how long a connection waits for a pod that takes it.
	podPatience = 30 * time.Second
	// longWait is when the user is told why it waits.
	longWait = 5 * time.Second
	// quietTime is how long the same trouble is not told again, since clients try again and again.
	quietTime = time.Minute
)

// redial paces the attempts at pods that are ready and don't listen yet, of which no watch tells.
var redial = backoff.Policy{Pause: 25 * time.Millisecond, Factor: 1.5, Max: time.Second}

// listener is one local port.
type listener struct {
	Port
	socket net.Listener
	client *kube.Client
	// end closes the socket's connections.
	end context.CancelFunc

	mutex sync.Mutex
	told  map[string]time.Time
}

func (l *listener) close() {
	_ = l.socket.Close()
	l.end()
}

func (f *Forwarder) accept(ctx context.Context, l *listener) {
	for {
		conn, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // Such as too many open files, which passes.
			f.tell(l, "failed", err)
			_ = backoff.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		go func() {
			stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
			if err := f.serve(ctx, l, &tunnel.Caller{Conn: conn}); err != nil && ctx.Err() == nil {
				f.tell(l, "failed", err)
			}
			stop()
			_ = conn.Close()
		}()
	}
}

// serve gives a connection to the first pod that takes it.
func (f *Forwarder) serve(ctx context.Context, l *listener, caller *tunnel.Caller) error {
	waiting, cancel := context.WithTimeout(ctx, podPatience)
	defer cancel()
	for pause, started := redial.Pauses(), time.Now(); ; {
		seen := &look{watches: &f.watches, client: l.client}
		endpoints, err := seen.endpoints(ctx, l.Port)
		for _, to := range endpoints {
			if err = f.tunnels.Carry(ctx, caller, to); err == nil {
				return nil
			}
			_, untouched := errors.AsType[tunnel.NotReached](err)
			if err = explain(err, to); !untouched {
				return err
			}
		}
		_, isHopeless := errors.AsType[hopeless](err)
		if isHopeless || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || waiting.Err() != nil {
			return err
		}
		if time.Since(started) > longWait {
			f.tell(l, "is waiting", err)
		}
		next, stop := context.WithTimeout(waiting, pause())
		seen.await(next)
		stop()
	}
}

func explain(err error, to tunnel.Endpoint) error {
	if strings.Contains(err.Error(), "failed to connect to") && strings.Contains(err.Error(), "connection refused") {
		return fmt.Errorf("nothing listens on port %d in pod %s; check the Service's targetPort, and that the program listens on "+
			"0.0.0.0 or localhost", to.Port, to.Pod)
	}
	return fmt.Errorf("pod %s: %w", to.Pod, to.Client.Explain(err))
}

func (f *Forwarder) tell(l *listener, fate string, cause error) {
	f.mutex.Lock()
	secrets := f.secrets
	f.mutex.Unlock()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	maps.DeleteFunc(l.told, func(_ string, at time.Time) bool { return time.Since(at) > quietTime })
	err := fmt.Errorf("a connection to %s %s: %w", l.Port, fate, cause)
	if _, known := l.told[err.Error()]; !known {
		l.told[err.Error()] = time.Now()
		f.options.Trouble(secrets.Error(err))
	}
}
