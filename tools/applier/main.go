// Command applier creates, applies, diffs and deletes Kubernetes objects in
// dependency order. Every runnable target of the rules is this program.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"rules_k8s_stack/tools/internal/applier/cli"
	"rules_k8s_stack/tools/internal/applier/report"
	_ "rules_k8s_stack/tools/internal/base/headroom" // It must act before other packages' initialisers.
)

func main() {
	// A write to a closed pipe then fails, and doesn't kill the run midway. Children would inherit an Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Run(untilInterrupted(), os.Args, report.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// untilInterrupted returns a context that ends with the first signal, which lets the run record
// how far it came. A second ends it at once, unless it is a hangup: a terminal that closes sends two.
func untilInterrupted() context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	interrupts, hangups := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, it stays ignored.
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-interrupts:
		case <-hangups:
		}
		signal.Stop(interrupts)
		stop(errors.New("interrupted; run it again to finish"))
	}()
	return ctx
}
