// Command devcluster runs a local Kubernetes control plane, an image registry and a node.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"rules_k8s_stack/tools/devcluster/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := cli.Commands().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "devcluster:", err)
		os.Exit(2)
	}
}
