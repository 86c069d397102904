package cli

import (
	"context"
	"errors"

	"rules_k8s_stack/tools/internal/applier/event"
	"rules_k8s_stack/tools/internal/applier/forward"
)

// forwardPorts runs until it is interrupted, which is no failure.
func forwardPorts(ctx context.Context, in *invocation) error {
	if err := in.keepForwarding(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (in *invocation) keepForwarding(ctx context.Context) error {
	wishes, err := forward.Parse(in.arguments)
	if err != nil {
		return err
	}
	if in.output == "markdown" {
		return errors.New("forward does not support -o markdown; use -o text or -o json")
	}
	t, err := in.connect(ctx)
	if err != nil {
		return err
	}
	forwarder := in.newForwarder(wishes)
	defer forwarder.Close()
	opened, err := forwarder.Use(ctx, t)
	switch {
	case err != nil && (len(wishes) > 0 || len(opened) == 0):
		return t.Root.Errorf("%w", err)
	case len(opened) == 0:
		return t.Root.Errorf("it has no Service with a TCP port in namespace %q; "+
			"to reach a borrowed Service, name it; if an operator creates the Services, run `apply` first", t.Root.Destination.Namespace)
	}
	for in.printedData = true; ; opened, err = forwarder.Use(ctx, t) {
		if err != nil && ctx.Err() == nil {
			in.printer.Warn("%v", err)
		}
		if err := in.printer.Ports(describePorts(opened)); err != nil {
			return err
		}
		in.printer.Note("Ctrl-C stops forwarding")
		select {
		case <-forwarder.Changed():
		case <-ctx.Done():
			return nil
		}
	}
}

func (in *invocation) newForwarder(wishes []forward.Wish) *forward.Forwarder {
	return forward.New(forward.Options{Wishes: wishes, Command: in.forwardCommand, Trouble: in.printer.Trouble})
}

func describePorts(ports []forward.Port) (described []event.Port) {
	for _, port := range ports {
		described = append(described, event.Port{
			Namespace: port.Namespace, Service: port.Service, Port: port.Port, Name: port.Name, LocalPort: port.Local, URL: port.URL(),
		})
	}
	return described
}

// forwardCommand returns this run's command line with other arguments.
func (in *invocation) forwardCommand(wishes []forward.Wish) string {
	var words []string
	for _, wish := range wishes {
		words = append(words, wish.String())
	}
	return in.deploy.Command.With(in.givenFlags([]string{"shallow", "only", "selector"})...).For("forward", words...)
}
