package canary

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rules_k8s_stack/tools/internal/spec/plan"
)

// Track is one of the two versions.
type Track string

// The tracks.
const (
	BaselineTrack  Track = "baseline"
	CandidateTrack Track = "candidate"
)

var (
	// token matches a PromQL comment, a string with the matcher before it, or a placeholder outside both.
	token = regexp.MustCompile(`(?s)#[^\n]*|(?:[=!]~(?:\s|#[^\n]*\n)*)?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` +
		"`[^`]*`" + `)|` + keyPattern.String())
	// keyPattern leaves ${1} to label_replace. $${name} stands for the text ${name}.
	keyPattern = regexp.MustCompile(`\$?\$\{[A-Za-z_][\w.-]*\}`)
	// bare is what may stand outside a string: a number, a duration or a name.
	bare = regexp.MustCompile(`^(?:\d+(?:\.\d+)?|(?:\d+(?:ms|[smhdwy]))+|[A-Za-z_:][\w:]*)$`)
)

// value is what a placeholder stands for.
type value struct {
	text string
	// pattern is set if the text is meant as a regular expression.
	pattern bool
}

// Query returns a query for one track, with each ${KEY} filled in and escaped for where it stands.
func (c *Canary) Query(query string, track Track, elapsed time.Duration) (string, error) {
	return expand(query, func(key string) (value, error) {
		if found, builtIn, err := c.builtIn(key, track, elapsed); builtIn {
			return found, err
		}
		if text, found := c.Node.Destination.Lookup(key); found {
			return value{text: text}, nil
		}
		return value{}, fmt.Errorf("${%s} has no value; "+
			"use workload, service, pods, namespace, track, interval, elapsed or a variable of the environment", key)
	})
}

func (c *Canary) builtIn(key string, track Track, elapsed time.Duration) (_ value, found bool, _ error) {
	name := func(baseline string) string {
		if track == CandidateTrack {
			return CandidateName(baseline)
		}
		return baseline
	}
	switch {
	case key == "service" && (c.Service == "" || len(c.Routes) == 0):
		return value{}, true, fmt.Errorf("${service} needs `routes`, and one Service for %s or the attribute `service`; "+
			"use ${workload} or ${pods}", c.Workload.ID())
	case key == "pods":
		return value{text: podPattern(name(c.Workload.Name())), pattern: true}, true, checkPodNames(c.Workload.Name())
	}
	text, found := map[string]string{
		"workload": name(c.Workload.Name()), "service": name(c.Service),
		"namespace": c.Workload.Namespace(), "track": string(track),
		"interval": promDuration(c.Interval), "elapsed": promDuration(max(elapsed.Round(time.Second), c.Interval)),
	}[key]
	return value{text: text}, found, nil
}

func promDuration(d time.Duration) string {
	if d%time.Second != 0 {
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// checkQueries finds what is wrong in any environment.
func (c *Canary) checkQueries() error {
	check := func(query string, track Track) (string, error) {
		return expand(query, func(key string) (value, error) {
			if found, builtIn, err := c.builtIn(key, track, 0); builtIn {
				return found, err
			}
			return value{text: "1"}, nil
		})
	}
	if _, err := check(c.Spec.Requests, CandidateTrack); err != nil {
		return fmt.Errorf("requests: %w", err)
	}
	for _, objective := range c.Spec.Objectives {
		candidate, err := check(objective.Query, CandidateTrack)
		if err != nil {
			return fmt.Errorf("objective %q: %w", objective.Name, err)
		}
		if baseline, _ := check(objective.Query, BaselineTrack); isRelative(objective) && baseline == candidate {
			return fmt.Errorf("objective %q would compare a value with itself; "+
				"put ${workload}, ${service}, ${pods} or ${track} in its query", objective.Name)
		}
	}
	return nil
}

func expand(query string, lookup func(key string) (value, error)) (_ string, err error) {
	fill := func(text string, escape func(value) (string, error)) string {
		return keyPattern.ReplaceAllStringFunc(text, func(match string) string {
			if strings.HasPrefix(match, "$$") || err != nil {
				return match[1:]
			}
			var found value
			var escaped string
			if found, err = lookup(match[2 : len(match)-1]); err != nil {
				return match
			}
			if escaped, err = escape(found); err != nil {
				err = fmt.Errorf("%s is %q, %w", match, found.text, err)
			}
			return escaped
		})
	}
	expanded := token.ReplaceAllStringFunc(query, func(match string) string {
		switch match[0] {
		case '#':
			return match
		case '$':
			return fill(match, outsideString)
		default:
			return fill(match, insideString(match[len(match)-1], match[0] == '=' || match[0] == '!'))
		}
	})
	return expanded, err
}

func outsideString(v value) (string, error) {
	if !bare.MatchString(v.text) {
		return "", errors.New("which can stand only inside a string; put quotes around it")
	}
	return v.text, nil
}

func insideString(quote byte, regex bool) func(value) (string, error) {
	return func(v value) (string, error) {
		text := v.text
		if regex && !v.pattern {
			text = regexp.QuoteMeta(text)
		}
		switch {
		case v.pattern && !regex:
			return "", errors.New("which is a regular expression; match it with =~")
		case quote == '`' && strings.Contains(text, "`"):
			return "", errors.New("which cannot stand between backquotes; use double quotes")
		case quote == '`':
			return text, nil
		}
		// PromQL has Go's escapes. In hexadecimal, either quote is safe within the other.
		quoted := strconv.Quote(text)
		return strings.NewReplacer(`\\`, `\\`, `\"`, `\x22`, `'`, `\x27`).Replace(quoted[1 : len(quoted)-1]), nil
	}
}

// Queries returns the objectives, after the count of requests if there is one.
func (c *Canary) Queries() []plan.Objective {
	if c.Spec.Requests == "" {
		return c.Spec.Objectives
	}
	return append([]plan.Objective{{Name: "requests", Query: c.Spec.Requests}}, c.Spec.Objectives...)
}

// CheckVariables finds a typo on the first deploy, not on the first experiment.
func (c *Canary) CheckVariables() error {
	for _, objective := range c.Queries() {
		if _, err := c.Query(objective.Query, CandidateTrack, 0); err != nil {
			return fmt.Errorf("objective %q: %w", objective.Name, err)
		}
	}
	return nil
}

// Expand fills in the {KEY} placeholders of an attribute.
func (c *Canary) Expand(attribute, text string) (string, error) {
	expanded, missing := plan.ExpandPlaceholders(text, c.Node.Destination.Lookup)
	if len(missing) > 0 {
		return "", c.Node.Destination.Missing(attribute, missing)
	}
	return expanded, nil
}
