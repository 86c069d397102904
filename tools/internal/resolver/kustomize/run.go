package kustomize

import (
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// run has the library build a directory that has been scanned.
func (s *scanner) run(dir string) (_ []*resource.Resource, err error) {
	hold := holdSchema
	if s.customSchema {
		hold = holdSchemaToReplace
	}
	defer hold()()
	defer func() {
		// The library panics at a malformed schema, and at some malformed objects.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	options.LoadRestrictions = types.LoadRestrictionsNone // The scanner has seen to that.
	built, err := krusty.MakeKustomizer(options).Run(s.view(), dir)
	if err != nil {
		return nil, err
	}
	return built.Resources(), nil
}

var (
	quotedCause = regexp.MustCompile(`(?s)^.*?accumulateDirectory: (".*")$`)
	innerCause  = regexp.MustCompile(`(?s)^.*recursed (?:accumulation of|merging from) path '(.*?)': (.*)$`)
)

// explain rewrites an error of the library, which nests one clause for each
// directory that it has entered, and may quote whole objects.
func (s *scanner) explain(where string, err error) error {
	var malformed []error
	message := err.Error()
	for _, file := range s.manifests {
		documents, err := manifest.ParseDocuments(s.source.name(file), s.files[file])
		if err == nil && strings.Contains(message, path.Base(file)+"': missing ") {
			_, err = manifest.Objects(documents) // It has the line of the object that lacks a kind or a name.
		}
		malformed = append(malformed, err)
		for _, document := range documents {
			s.noteSecrets(document.Value)
		}
	}
	if err := errors.Join(malformed...); err != nil {
		return err
	}
	for _, chart := range s.inflated {
		s.noteSecrets(chart.object.Content)
	}

	for {
		quoted := quotedCause.FindStringSubmatch(message)
		if quoted == nil {
			break
		}
		cause, err := strconv.Unquote(quoted[1])
		if err != nil {
			break
		}
		message = cause
	}
	if inner := innerCause.FindStringSubmatch(message); inner != nil {
		message = inner[2]
		if k, err := s.load(inner[1]); err == nil {
			where = k.name
		}
	}
	message = strings.ReplaceAll(message, s.source.base()+"/", "")
	return fmt.Errorf("%s: %s", where, s.mask(strings.TrimSpace(message)))
}

func (s *scanner) noteSecrets(value any) {
	content, _ := value.(map[string]any)
	for _, item := range manifest.Maps(content, "items") {
		s.noteSecrets(item)
	}
	if manifest.String(content, "kind") != "Secret" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		for _, value := range manifest.Map(content, field) {
			s.secrets = append(s.secrets, strings.Split(fmt.Sprint(value), "\n")...)
		}
	}
}

func (s *scanner) mask(message string) string {
	const shortest = 4 // Shorter values would match the message's own words.
	slices.SortFunc(s.secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range s.secrets {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, "***", base64.StdEncoding.EncodeToString([]byte(secret)), "***")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
