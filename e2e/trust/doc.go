// Package trust runs every verb of the applier against a real cluster, to check what
// docs/reference/guarantees.md says of Secrets, of text from the cluster, and of rights.
package trust
