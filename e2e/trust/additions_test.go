package trust

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"rules_k8s_stack/e2e/must"
)

const (
	// toDeploy are the verbs that the documented roles grant for the kinds that one deploys.
	toDeploy = "[get, list, watch, create, patch, update, delete]"

	statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: registry.example/db}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
`
	definitionAndResource = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parts.$NS.example}
spec:
  group: $NS.example
  names: {kind: Part, plural: parts}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: $NS.example/v1, kind: Part, metadata: {name: part}}
`
)

// Each case has the roles of `apply`, and the rules that the manual adds for it.
func TestTheDocumentedAdditionsAreEnough(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		manifests string
		rules     []string
		last      step
		prints    string
	}{
		"deleting a Namespace": {
			"{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}",
			[]string{"{resources: [namespaces], apiGroups: [''], verbs: " + toDeploy + "}", "{resources: ['*'], apiGroups: ['*'], verbs: [list]}"},
			"delete --id ID --prune=all --wait=false", "namespace/$NS-own deleted",
		},
		"deleting a CRD": {
			definitionAndResource,
			[]string{"{resources: [customresourcedefinitions, parts], apiGroups: [apiextensions.k8s.io, $NS.example], verbs: " + toDeploy + "}"},
			"delete --id ID --prune=all", "parts.$NS.example deleted",
		},
		"deleting a StatefulSet's claims": {
			statefulSet,
			[]string{
				"{resources: [persistentvolumeclaims], apiGroups: [''], verbs: [get, delete]}",
				"{resources: [statefulsets], apiGroups: [apps], verbs: " + toDeploy + "}",
			},
			"delete --id ID --prune=all", "persistentvolumeclaim/data-db-0 deleted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, s := readRights(t), newSite(t)
			here := strings.NewReplacer("$NS", s.namespace).Replace
			s.applyNamespacedRoles(r)
			added := here(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [%s]}",
				strings.Join(c.rules, ", ")))
			s.kubectl(added, "apply", "-f", "-")
			var role rbacv1.Role
			must.Succeed(yaml.UnmarshalStrict([]byte(added), &role))
			r.roles[role.Name] = role
			user := s.userWith(r, append(slices.Clone(r.byVerb["apply"]), role.Name))

			s.write("added.yaml", here(c.manifests))
			s.expect(user, "apply -f added.yaml --id ID", 0)
			s.expect(user, c.last, 0, here(c.prints))
		})
	}
}
