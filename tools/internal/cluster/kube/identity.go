package kube

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"rules_k8s_stack/tools/internal/object/api"
)

// URLOf returns the URL in a Client's Server.
func URLOf(server string) string {
	url, _, _ := strings.Cut(server, "#")
	return url
}

// entries are what a kubeconfig says of a connection.
type entries struct {
	cluster *clientcmdapi.Cluster
	user    *clientcmdapi.AuthInfo
}

func entriesOf(raw clientcmdapi.Config, contextName string, config Config) entries {
	chosen := cmp.Or(raw.Contexts[contextName], &clientcmdapi.Context{})
	return entries{
		cluster: cmp.Or(raw.Clusters[cmp.Or(config.Cluster, chosen.Cluster)], &clientcmdapi.Cluster{}),
		user:    raw.AuthInfos[cmp.Or(config.User, chosen.AuthInfo)],
	}
}

func (e entries) sameRoute(other entries) bool {
	a, b := e.cluster, other.cluster
	return a.ProxyURL == b.ProxyURL && a.TLSServerName == b.TLSServerName &&
		a.CertificateAuthority == b.CertificateAuthority && bytes.Equal(a.CertificateAuthorityData, b.CertificateAuthorityData)
}

// SameCluster reports whether two connections with one URL lead to one cluster. A gateway
// may choose by the proxy, the TLS name or the credentials, and one cluster may be reached
// in several ways, so it compares the UID of an object that both may read, in kube-system
// or in one of namespaces. With none, or along with an error, it goes by the kubeconfig.
func (c *Client) SameCluster(ctx context.Context, other *Client, namespaces []string) (bool, error) {
	if c.URL != other.URL || reflect.DeepEqual(c.entries, other.entries) {
		return c.URL == other.URL, nil
	}
	probes := []api.Ref{{Resource: api.Namespaces, Name: "kube-system"}}
	for _, namespace := range namespaces {
		probes = append(probes, api.Ref{Resource: api.ServiceAccounts, Namespace: namespace, Name: "default"})
	}
	for _, probe := range probes {
		ours, ourErr := c.Metadata(ctx, probe)
		theirs, theirErr := other.Metadata(ctx, probe)
		switch err := cmp.Or(c.Explain(ourErr), other.Explain(theirErr)); {
		case apierrors.IsForbidden(err):
		case err != nil:
			return c.entries.sameRoute(other.entries), err
		case ours != nil || theirs != nil:
			return ours != nil && theirs != nil && ours.UID == theirs.UID, nil
		}
	}
	return c.entries.sameRoute(other.entries), nil
}
