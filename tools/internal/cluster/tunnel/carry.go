package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"time"

	"k8s.io/client-go/tools/portforward"
)

// maxReplay bounds what is kept of a client's first bytes.
const maxReplay = 256 << 10

// neverConnected matches how containerd and CRI-O say that they could not reach a port.
var neverConnected = regexp.MustCompile(`(?i)connection refused|failed to connect to|failed to find sandbox|` +
	`network namespace for sandbox|is not running|failed to (open|statfs)`)

// NotReached is a failure after which the pod has had no byte of the connection, so that another can take it.
type NotReached struct{ error }

func (e NotReached) Unwrap() error { return e.error }

// Caller is the local end of a connection. The node says only afterwards that it could not reach
// the pod, so the first bytes that the caller sends are kept.
type Caller struct {
	Conn net.Conn

	sent []byte
	// forgot is set once sent has been given up.
	forgot bool
}

// Carry joins a caller to a pod, until either has finished or ctx ends. It leaves the caller's connection open.
func (p *Pool) Carry(ctx context.Context, caller *Caller, to Endpoint) error {
	s, err := p.open(ctx, to)
	if err != nil {
		return NotReached{err}
	}
	defer context.AfterFunc(ctx, s.discard)()
	complaints, uploads := make(chan []byte, 1), make(chan error, 1)
	go func() {
		text, _ := io.ReadAll(s.errors) // A stream's only error is its end.
		complaints <- text
	}()
	go func() {
		err := caller.upload(s.data)
		if uploads <- err; errors.Is(err, errCallerLeft) {
			s.discard()
		}
	}()

	received, err := io.Copy(caller.Conn, s.data)
	if err != nil {
		s.discard()
		return nil // The caller has left, which is its own business.
	}
	complaint := awaitComplaint(complaints)
	uploaded := s.endUpload(caller, uploads)
	lost := s.isClosed()
	if complaint == "" && uploaded == nil && !lost && ctx.Err() == nil {
		_, _ = s.data.Reset(), s.errors.Reset()
		s.RemoveStreams(s.data, s.errors)
		p.keep(s.tunnel)
		return nil
	}
	s.discard()
	switch {
	case errors.Is(uploaded, errCallerLeft) || ctx.Err() != nil:
		return nil
	case received == 0 && !caller.forgot && neverConnected.MatchString(complaint):
		return NotReached{errors.New(complaint)}
	case complaint != "" && received == 0:
		return errors.New(complaint)
	case lost && received == 0:
		return portforward.ErrLostConnectionToPod
	default:
		return nil // Many servers end a connection with a reset.
	}
}

// awaitComplaint returns what the node says once a connection is over, if anything.
func awaitComplaint(complaints <-chan []byte) string {
	select {
	case text := <-complaints:
		return string(text)
	case <-time.After(patience):
		return errSilent.Error()
	}
}

// endUpload stops reading from the caller, and returns nil if all that it had to say was sent.
func (s *streams) endUpload(caller *Caller, uploads <-chan error) error {
	_ = caller.Conn.SetReadDeadline(time.Now())
	defer func() { _ = caller.Conn.SetReadDeadline(time.Time{}) }()
	select {
	case err := <-uploads:
		return err
	case <-time.After(patience): // It is writing to a node that no longer reads, and so cannot be repeated.
		_ = caller.Conn.Close()
		return errCallerLeft
	}
}

var errCallerLeft = errors.New("the caller has left")

// upload sends what an earlier pod did not get, and then the rest.
func (c *Caller) upload(to io.WriteCloser) error {
	if len(c.sent) > 0 {
		if _, err := to.Write(c.sent); err != nil {
			return err
		}
	}
	for buffer := make([]byte, 32<<10); ; {
		n, err := c.Conn.Read(buffer)
		if c.forgot = c.forgot || len(c.sent)+n > maxReplay; c.forgot {
			c.sent = nil
		} else {
			c.sent = append(c.sent, buffer[:n]...)
		}
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return to.Close()
		case errors.Is(err, os.ErrDeadlineExceeded):
			return err
		case err != nil:
			return errCallerLeft
		}
	}
}
