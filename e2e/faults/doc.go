// Package faults tests the applier against a real API server and registry behind a proxy that breaks
// requests. A passing fault must change neither the result nor the report, and a lasting one must end
// the run after a known number of attempts.
//
// It also kills the applier after its Nth request. The next run must leave the objects and records that an
// undisturbed one does. `./dev test` tries three requests of each scenario, and `./dev sweep kills` all.
// For another sample, pass -run Killed -kills 10 -seed 7; for one request, -kills 0 -run 'Killed/upgrade/^12$'.
package faults
