package claim

// KeepAnnotation protects an object from pruning and from delete.
const KeepAnnotation = "k8s-stack/keep"

// ReplaceAnnotation with the value "true" lets an object be deleted and created again
// to change an immutable field.
const ReplaceAnnotation = "k8s-stack/replace"

// KeptBy returns the annotation that protects an object from deletion, or "".
func KeptBy(annotations map[string]string) string {
	if value, found := annotations[KeepAnnotation]; found && value != "false" {
		return KeepAnnotation
	}
	if annotations["helm.sh/resource-policy"] == "keep" {
		return "helm.sh/resource-policy: keep"
	}
	return ""
}

// RollbackAnnotation with the value "false" has every rollback leave an object as it is.
const RollbackAnnotation = "k8s-stack/rollback"

// IsNeverRolledBack reports whether an object with some annotations is exempt from rollbacks.
func IsNeverRolledBack(annotations map[string]string) bool {
	return annotations[RollbackAnnotation] == "false"
}
