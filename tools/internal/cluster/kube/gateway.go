package kube

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// auditHeader is on every answer of an API server, unless something on the way strips it.
const auditHeader = "Audit-Id"

// checkOrigin refuses the answers of a gateway that would pass for the API server's word that
// an object is gone: a 404, and a web page, such as a login form, that comes as a success.
// client-go goes by the status code alone, so this is the one place that can tell.
func checkOrigin(response *http.Response) error {
	isPage := response.StatusCode/100 == 2 && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
	if (response.StatusCode != http.StatusNotFound && !isPage) || response.Header.Get(auditHeader) != "" {
		return nil
	}
	body, _ := io.ReadAll(response.Body) // Half a body proves nothing either.
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	if namesWhatIsMissing(body) {
		return nil
	}
	return &noAnswer{text: fmt.Sprintf(
		"the answer %q came from a proxy or a gateway, not from the API server; check the route to the cluster", response.Status)}
}

// namesWhatIsMissing asks for more than a Status, which gateways for Kubernetes send too.
func namesWhatIsMissing(body []byte) bool {
	decoded, _ := runtime.Decode(scheme.Codecs.UniversalDeserializer(), body) // Nil, if it is no object.
	status, ok := decoded.(*metav1.Status)
	return ok && status.Reason == metav1.StatusReasonNotFound && hasName(*status)
}
