// Package limits tests that the programs refuse what docs/reference/limits.md says, under a cap on memory.
//
// The parsers also have fuzz tests, whose seeds run with their other tests. To search further:
//
//	./dev exec go test ./tools/internal/object/manifest -run '^$' -fuzz FuzzSplitting -fuzztime 1m
package limits
