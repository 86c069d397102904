package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"unicode"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"rules_k8s_stack/tools/internal/object/api"
	"rules_k8s_stack/tools/internal/object/manifest"
)

// The media types of writes.
const wholeObject, applyPatch, mergePatch = "application/json", string(types.ApplyPatchType), string(types.MergePatchType)

func (c *Client) request(verb string, resource api.Resource, namespace string) *rest.Request {
	root := []string{"apis", resource.Group, resource.Version}
	if resource.Group == "" {
		root = []string{"api", resource.Version}
	}
	return c.rest.Verb(verb).AbsPath(root...).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

// write makes a request on an object, in the name of a field manager.
func (c *Client) write(verb string, ref api.Ref, manager string, dryRun bool) *rest.Request {
	request := c.request(verb, ref.Resource, ref.Namespace).Param("fieldManager", manager)
	if verb != http.MethodPost {
		request = request.Name(ref.Name)
	}
	if dryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request
}

func strict(request *rest.Request) *rest.Request {
	return request.Param("fieldValidation", metav1.FieldValidationStrict)
}

func (c *Client) sendJSON(ctx context.Context, request *rest.Request, mediaType string, content map[string]any) (*manifest.Object, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	if mediaType == applyPatch {
		request, body = request.Param("force", "true"), asYAML(body)
	}
	return c.send(ctx, request.SetHeader("Content-Type", mediaType).Body(body))
}

func (c *Client) send(ctx context.Context, request *rest.Request) (object *manifest.Object, err error) {
	err = c.do(ctx, func(ctx context.Context) error {
		result := request.Do(ctx)
		if err := result.Error(); err != nil {
			return err
		}
		body, _ := result.Raw() // Its error is the one above, less well decoded.
		object = &manifest.Object{}
		return manifest.DecodeJSON(body, &object.Content)
	})
	return object, err
}

// Get returns an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, ref api.Ref) (*manifest.Object, error) {
	object, err := c.send(ctx, c.request(http.MethodGet, ref.Resource, ref.Namespace).Name(ref.Name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Apply makes a forced server-side apply.
func (c *Client) Apply(ctx context.Context, ref api.Ref, content map[string]any, dryRun bool) (*manifest.Object, error) {
	return c.sendJSON(ctx, strict(c.write(http.MethodPatch, ref, api.FieldManager, dryRun)), applyPatch, content)
}

// ApplyAs is Apply in the name of another field manager.
func (c *Client) ApplyAs(ctx context.Context, ref api.Ref, manager string, content map[string]any) (*manifest.Object, error) {
	return c.sendJSON(ctx, c.write(http.MethodPatch, ref, manager, false), applyPatch, content)
}

// asYAML escapes the characters that JSON takes as they are, and YAML refuses or reads as a line
// break. The server parses the body of an apply as YAML.
func asYAML(document []byte) []byte {
	escaped := make([]byte, 0, len(document))
	for _, r := range string(document) {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

// Update replaces an object, if it is still at the resourceVersion in content.
func (c *Client) Update(ctx context.Context, ref api.Ref, content map[string]any, dryRun bool) (*manifest.Object, error) {
	return c.sendJSON(ctx, strict(c.write(http.MethodPut, ref, api.FieldManager, dryRun)), wholeObject, content)
}

// DryRunCreate returns what the server would make of an object as a new one.
func (c *Client) DryRunCreate(ctx context.Context, ref api.Ref, content map[string]any) (*manifest.Object, error) {
	return c.sendJSON(ctx, strict(c.write(http.MethodPost, ref, api.FieldManager, true)), wholeObject, content)
}

// PatchMetadata merges fields into an object's metadata, if it is still at resourceVersion.
func (c *Client) PatchMetadata(
	ctx context.Context, ref api.Ref, resourceVersion string, fields map[string]any,
) (*manifest.Object, error) {
	return c.Patch(ctx, ref, api.FieldManager, map[string]any{"metadata": manifest.With(fields, resourceVersion, "resourceVersion")}, false)
}

// Patch merges fields into an object, in the name of a field manager.
func (c *Client) Patch(ctx context.Context, ref api.Ref, manager string, fields map[string]any, dryRun bool) (*manifest.Object, error) {
	return c.sendJSON(ctx, c.write(http.MethodPatch, ref, manager, dryRun), mergePatch, fields)
}

// Delete removes an object if it is still exactly the one that was seen. One that
// is already gone is no error.
func (c *Client) Delete(ctx context.Context, ref api.Ref, seen metav1.Object) error {
	return c.delete(ctx, ref, seen, metav1.DeletePropagationBackground)
}

// Orphan is Delete, and leaves what the object owns.
func (c *Client) Orphan(ctx context.Context, ref api.Ref, seen metav1.Object) error {
	return c.delete(ctx, ref, seen, metav1.DeletePropagationOrphan)
}

func (c *Client) delete(ctx context.Context, ref api.Ref, seen metav1.Object, propagation metav1.DeletionPropagation) error {
	uid, version := seen.GetUID(), seen.GetResourceVersion()
	return c.inServedVersion(ctx, ref, func(ref api.Ref) error {
		return c.do(ctx, func(ctx context.Context) error {
			return c.metadata.Resource(ref.GroupVersionResource).Namespace(ref.Namespace).Delete(ctx,
				ref.Name, metav1.DeleteOptions{
					Preconditions:     &metav1.Preconditions{UID: &uid, ResourceVersion: &version},
					PropagationPolicy: &propagation,
				})
		})
	})
}

// DryRunDelete asks whether the server would let an object be deleted. One that is gone is no error.
func (c *Client) DryRunDelete(ctx context.Context, ref api.Ref) error {
	return c.inServedVersion(ctx, ref, func(ref api.Ref) error {
		_, err := c.send(ctx, c.request(http.MethodDelete, ref.Resource, ref.Namespace).Name(ref.Name).
			Param("dryRun", metav1.DryRunAll).Param("propagationPolicy", string(metav1.DeletePropagationBackground)))
		return err
	})
}

// Collection gives the lists and watches of a resource.
func (c *Client) Collection(resource api.Resource, namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
}

// inServedVersion makes a request, for which it is no error that there is nothing. A 404 that
// names no object says only that the version is not served, as after an upgrade of its CRD,
// so the request is made again in the version that has taken its place.
func (c *Client) inServedVersion(ctx context.Context, ref api.Ref, request func(api.Ref) error) error {
	err := request(ref)
	if apierrors.IsNotFound(err) && !namesObject(err) {
		if err := c.Discover(ctx); err != nil {
			return err
		}
		if c.Kinds().Down[ref.Group] {
			return apierrors.NewServiceUnavailable("the server of the API " + ref.Group + " is down")
		}
		if served, found := c.Kinds().ServedAs(ref.GroupResource()); found {
			ref.Resource = served
			err = request(ref)
		}
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func namesObject(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && !apierrors.IsUnexpectedServerError(err) && hasName(status.Status())
}

func hasName(status metav1.Status) bool { return status.Details != nil && status.Details.Name != "" }
