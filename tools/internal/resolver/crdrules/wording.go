package crdrules

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"rules_k8s_stack/tools/internal/resolver/validate"
)

// This file words the library's errors anew, since those quote values, and any value may be secret.

var (
	wrongFormat     = regexp.MustCompile(`^\S* in body must be of type ([\w-]+): |must be of type \w+ with format (\w+) in `)
	noBranch        = regexp.MustCompile(`^"(.*)" must (?:not )?validate .*\((?:oneOf|anyOf|not)\)`)
	evaluationError = regexp.MustCompile(`(?s)^.* (?:evaluating|signature for) rule: (.*)`)

	jsonTypes = []string{"array", "boolean", "integer", "number", "object", "string"}
)

// formatProblems passes over all else, which package validate has judged.
func formatProblems(refusals field.ErrorList) (problems []validate.Problem) {
	var branching []string
	for _, refusal := range refusals {
		if match := noBranch.FindStringSubmatch(refusal.Detail); match != nil {
			branching = append(branching, match[1])
		}
	}
	for _, at := range branching {
		if !slices.ContainsFunc(branching, func(other string) bool { return other != at && isWithin(other, at) }) {
			problems = append(problems, validate.Problem{Field: at, Message: "has none of the formats that the CRD allows here"})
		}
	}
	for _, refusal := range refusals {
		match := wrongFormat.FindStringSubmatch(refusal.Detail)
		if match == nil || slices.Contains(jsonTypes, match[1]) {
			continue
		}
		at := fieldOf(refusal)
		if match[2] != "" {
			_, at, _ = strings.Cut(refusal.Detail, match[0]) // A number's error has its place only in the text.
		}
		// Within branches, the library names the format of whichever came closest.
		if !slices.ContainsFunc(branching, func(above string) bool { return isWithin(at, above) }) {
			problems = append(problems, validate.Problem{Field: at, Message: "must have the format " + match[1] + match[2]})
		}
	}
	return problems
}

func isWithin(at, above string) bool {
	return at == above || strings.HasPrefix(at, above+".") || strings.HasPrefix(at, above+"[")
}

func ruleProblems(refusals field.ErrorList) (problems []validate.Problem) {
	for _, refusal := range refusals {
		message := "breaks a rule of its CRD: " + strings.TrimPrefix(refusal.Detail, "failed rule: ")
		switch crashed := evaluationError.FindStringSubmatch(refusal.Detail); {
		case strings.HasPrefix(refusal.Detail, "rule compile"), strings.Contains(refusal.Detail, "no further validation rules"):
			continue // A newer server may know more functions, or count costs otherwise.
		case crashed != nil:
			message = "the server would refuse it, since this rule of its CRD cannot be evaluated (is a field missing?): " + crashed[1]
		case refusal.Detail == "":
			message = "breaks a rule of its CRD: " + refusal.Type.String()
		}
		problems = append(problems, validate.Problem{Field: fieldOf(refusal), Message: strings.Join(strings.Fields(message), " ")})
	}
	return problems
}

func fieldOf(refusal *field.Error) string {
	if refusal.Field == (*field.Path)(nil).String() {
		return ""
	}
	return refusal.Field
}
