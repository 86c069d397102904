// Command resolver renders Kubernetes configuration and pins its images, offline.
package main

import (
	"os"

	_ "rules_k8s_stack/tools/internal/base/headroom" // It must act before other packages' initialisers.
	"rules_k8s_stack/tools/internal/resolver/cli"
)

func main() {
	os.Exit(cli.Work(cli.Run, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
