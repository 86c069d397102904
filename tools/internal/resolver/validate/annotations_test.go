package validate

import "testing"

func TestOurAnnotations(t *testing.T) {
	for metadata, want := range map[string][]string{
		`annotations: {k8s-stack/keep: "true", k8s-stack/ready-when: "true", k8s-stack/hash: x, k8s-stack/dev-fail: x}`: nil,
		`annotations: {example.com/kep: "true", kep: "true"}, labels: {k8s-stack/managed: "true"}`:                      nil,

		`annotations: {k8s-stack/kep: "true"}`:        {`metadata.annotations["k8s-stack/kep"]: has no effect; did you mean "k8s-stack/keep"?`},
		`annotations: {k8s-stack/ready_when: "true"}`: {`metadata.annotations["k8s-stack/ready_when"]: has no effect; did you mean "k8s-stack/ready-when"?`},
		`annotations: {k8s-stack/Replace: "true"}`:    {`metadata.annotations["k8s-stack/Replace"]: has no effect; did you mean "k8s-stack/replace"?`},
		`labels: {k8s-stack/keep: "true"}`:            {`metadata.labels["k8s-stack/keep"]: has no effect; did you mean the annotation "k8s-stack/keep"?`},

		`annotations: {helm.sh/hook: crd-install}`: nil,
		`annotations: {helm.sh/hook: "pre-instal,pre-upgrade"}`: {
			`metadata.annotations["helm.sh/hook"]: the hook would never run, since "pre-instal" is not an event; did you mean "pre-install"?`,
		},
	} {
		t.Run(metadata, func(t *testing.T) {
			_, failures := check(t, Unit{Objects: parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, "+metadata+"}}")})
			expect(t, failures, want...)
		})
	}
}
