package api

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// denial is how the server introduces the words of a webhook or a policy.
var denial = regexp.MustCompile(`admission webhook ".*?" denied the request|ValidatingAdmissionPolicy '.*?' denied request`)

// IsDenial reports whether a webhook or a policy said no. Its author chooses the code, the
// reason and the words, so ask this before reading anything into those.
func IsDenial(err error) bool { return err != nil && denial.MatchString(err.Error()) }

// Says reports whether an error has a text in it, and is no denial.
func Says(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text) && !IsDenial(err)
}

// IsWebhookDown reports whether a webhook could not be called, as opposed to
// having said no.
func IsWebhookDown(err error) bool {
	// The server quotes an invalid value, which may contain any words.
	return !apierrors.IsInvalid(err) && (Says(err, "failed calling webhook") || Says(err, "conversion webhook for"))
}

// IsInvalid reports whether the server's own validation refused an object.
func IsInvalid(err error) bool { return apierrors.IsInvalid(err) && !IsDenial(err) }

// IsRejection reports whether the server itself found fault with an object's content.
func IsRejection(err error) bool {
	// A server-side apply that doesn't fit the schema is answered with a 500.
	return IsInvalid(err) || (apierrors.IsBadRequest(err) && !IsDenial(err)) ||
		Says(err, "failed to create typed patch object") || Says(err, "field not declared in schema")
}

// IsLag reports whether the server may only be behind: with a new CRD, or a new namespace's account.
func IsLag(err error, kind schema.GroupKind) bool {
	return (apierrors.IsNotFound(err) && !IsDenial(err) && !manifest.IsBuiltin(kind) && !Says(err, "namespaces")) ||
		(apierrors.IsForbidden(err) && Says(err, `serviceaccount "default" not found`))
}

// IsUnknownVersion reports whether the server could not convert a resource to a version that its CRD has dropped.
func IsUnknownVersion(err error) bool {
	return Says(err, "request to convert CR to an invalid group/version")
}

var downWebhook = regexp.MustCompile(`failed calling webhook "[^"]*"|conversion webhook for \S+, Kind=\S+`)

// DownWebhook returns the words in which such an error names the webhook.
func DownWebhook(err error) string { return downWebhook.FindString(err.Error()) }

var (
	// The API server has no reason code for an immutable field, only these wordings.
	immutability = regexp.MustCompile(`(?i)\bimmutable\b|may not change once set|may not be changed|` +
		`cannot change roleRef|updates to .* are forbidden|updates may not change|existing toleration can not be modified`)
	// quoted matches the strings of the rejected value, which a cause repeats.
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// Causes returns the fields that the server's own validation found invalid.
func Causes(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !IsInvalid(err) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}

// NamesImmutableField is never true of a webhook or a policy: to delete and create would get round it.
func NamesImmutableField(err error) bool {
	return slices.ContainsFunc(Causes(err), func(cause metav1.StatusCause) bool {
		named := cause.Field != "" && cause.Field != "<nil>" // A CRD's rule for the whole object has the latter.
		return named && immutability.MatchString(quoted.ReplaceAllString(cause.Message, ""))
	})
}

// NamesDuplicate reports whether the server has found a key twice in a list.
func NamesDuplicate(err error) bool {
	return slices.ContainsFunc(Causes(err), func(cause metav1.StatusCause) bool {
		return cause.Type == metav1.CauseTypeFieldValueDuplicate
	})
}
