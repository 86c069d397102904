// Package scenarios tests the product as users drive it, against a real control
// plane. Each file below testdata is one story in the language of
// github.com/rogpeppe/go-internal/testscript, with the commands of commands_test.go.
// One that tests the rules runs `bazel`. The others say `build` and `run`, which need none.
//
// A story has a namespace ($NS), a Bazel package ($PKG) and a user of its own, with
// all rights ($KUBECONFIG). $TENANT is a kubeconfig with rights to $NS alone.
//
// The stories in pods run on both nodes, with the applier's default flags; elsewhere settling is off.
// Those in released open what an earlier release stored, and record.sh there makes such a fixture.
package scenarios
