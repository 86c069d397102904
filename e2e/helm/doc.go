// Package helm tests the Helm rules against Bazel, a control plane and Helm itself.
//
// TestParityWithHelm installs, upgrades, rolls back and uninstalls each chart with Helm on one control
// plane and with us on another, and then takes over a release of Helm's. After each step it compares the
// live objects and the order of hooks. `./dev test` runs it on the charts of testdata/parity.txtar. For
// published ones, lay them out in a directory as that file says, and run scripts/compare_with_helm.sh DIRECTORY.
package helm
