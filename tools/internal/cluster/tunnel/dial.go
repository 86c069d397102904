package tunnel

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// patience bounds the opening of a tunnel, and of a connection in it.
const patience = 10 * time.Second

var errSilent = errors.New("no answer from the pod's node")

// dial tries a WebSocket first and then SPDY, as kubectl does.
func dial(ctx context.Context, to Endpoint) (*tunnel, error) {
	config := to.Client.StreamConfig()
	url := to.Client.Core.RESTClient().Post().Namespace(to.Namespace).Resource("pods").Name(to.Pod).SubResource("portforward").URL()
	newer, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	older := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	dialer := portforward.NewFallbackDialerForStreaming(newer, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	return bounded(ctx, func() (*tunnel, error) {
		connection, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
		return &tunnel{Connection: connection, pod: to.UID}, err
	}, (*tunnel).discard)
}

// streams are the two of one connection.
type streams struct {
	*tunnel
	data, errors httpstream.Stream
}

// open discards the tunnel if it fails.
func (t *tunnel) open(ctx context.Context, port int32) (*streams, error) {
	t.requests++
	create := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(t.requests))
		return t.CreateStream(headers)
	}
	s, err := bounded(ctx, func() (s *streams, err error) {
		s = &streams{tunnel: t}
		if t.isClosed() {
			return nil, portforward.ErrLostConnectionToPod
		}
		if s.errors, err = create(corev1.StreamTypeError); err != nil {
			return nil, err
		}
		if err := s.errors.Close(); err != nil { // That ends only our side.
			return nil, err
		}
		s.data, err = create(corev1.StreamTypeData)
		return s, err
	}, (*streams).discard)
	if err != nil {
		t.discard()
	}
	return s, err
}

// bounded calls a function that takes no context, and gives up on it in time. A result that comes too late goes to abandon.
func bounded[T any](ctx context.Context, call func() (T, error), abandon func(T)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	results := make(chan result)
	go func() {
		value, err := call()
		select {
		case results <- result{value, err}:
		case <-ctx.Done():
			if err == nil {
				abandon(value)
			}
		}
	}()
	select {
	case r := <-results:
		return r.value, r.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
