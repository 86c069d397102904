// Package kube talks to one Kubernetes API server.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // As kubectl has it.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clienttransport "k8s.io/client-go/transport"

	"rules_k8s_stack/tools/internal/object/api"
)

// Config picks a cluster as kubectl's flags do.
type Config struct {
	Kubeconfig, Context, Cluster, User string
	Access                             Access
	// Jobs bounds the requests in flight, watches and locks aside.
	Jobs int
	// Warn receives the server's warnings.
	Warn func(text string)
}

// Client is a connection to one cluster.
type Client struct {
	// Context and URL name the cluster to people.
	Context, URL string
	// Server tells the cluster from the others of a run, and names it in their records.
	// It is the URL, unless that leads to several.
	Server string
	// Namespace is the context's.
	Namespace string
	// Flags lead to the cluster in a command that is printed.
	Flags []string

	Core   corev1.CoreV1Interface
	Leases coordinationv1.LeasesGetter

	rest      rest.Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery *discovery.DiscoveryClient
	kinds     atomic.Pointer[api.Discovery]
	// documents maps a group version to its *document.
	documents sync.Map
	slots     chan struct{}
	clock     clock
	entries   entries
	// streaming lacks the transport that bounds and buffers each request.
	streaming *rest.Config
}

// Connect reads the kubeconfig. It makes no request.
func Connect(config Config) (*Client, error) {
	client := &Client{Flags: config.flags(), slots: make(chan struct{}, max(config.Jobs, 1))}
	restConfig, err := client.load(config)
	if err != nil {
		return nil, err
	}
	// Concurrency is bounded by Jobs, and the server's priority and fairness does the rest.
	restConfig.QPS = -1
	restConfig.UserAgent = api.FieldManager
	restConfig.WarningHandlerWithContext = warningHandler(config.Warn)
	restConfig.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	client.streaming = rest.CopyConfig(restConfig)
	hasPlugin, hasTokenFile := restConfig.ExecProvider != nil || restConfig.AuthProvider != nil, restConfig.BearerTokenFile != ""
	restConfig.Wrap(func(inner http.RoundTripper) http.RoundTripper {
		return &transport{
			inner:             inner,
			clock:             &client.clock,
			timeout:           cmp.Or(config.Access.RequestTimeout, defaultRequestTimeout),
			renewsCredentials: hasPlugin || hasTokenFile,
		}
	})
	if hasTokenFile && !hasPlugin {
		rereadTokenWhenRefused(restConfig)
	}
	if err := client.open(restConfig); err != nil {
		return nil, fmt.Errorf("setting up %s: %w", client, err)
	}
	return client, nil
}

// rereadTokenWhenRefused makes a 401 pick up a token file that was rotated. By default, client-go keeps a token for a minute.
func rereadTokenWhenRefused(config *rest.Config) {
	source := clienttransport.NewCachedFileTokenSource(config.BearerTokenFile)
	if _, err := source.Token(); err != nil {
		return // client-go falls back to the kubeconfig's own token, or reports the file.
	}
	config.BearerToken, config.BearerTokenFile = "", ""
	config.Wrap(clienttransport.ResettableTokenSourceWrapTransport(source))
}

// StreamConfig returns the configuration for requests that upgrade their connection.
func (c *Client) StreamConfig() *rest.Config { return rest.CopyConfig(c.streaming) }

func (c *Client) open(config *rest.Config) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	generic := dynamic.ConfigFor(config)
	generic.GroupVersion = nil
	var errs [5]error
	c.rest, errs[0] = rest.UnversionedRESTClientForConfigAndClient(generic, client)
	c.metadata, errs[1] = metadata.NewForConfigAndClient(config, client)
	c.discovery, errs[2] = discovery.NewDiscoveryClientForConfigAndClient(config, client)
	c.Core, errs[3] = corev1.NewForConfigAndClient(config, client)
	c.Leases, errs[4] = coordinationv1.NewForConfigAndClient(config, client)
	c.dynamic = dynamic.New(c.rest)
	return errors.Join(errs[:]...)
}

func (c *Client) load(config Config) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = expandHome(config.Kubeconfig), nil, false
	overrides := &clientcmd.ConfigOverrides{CurrentContext: config.Context}
	overrides.Context.Cluster, overrides.Context.AuthInfo = config.Cluster, config.User
	config.Access.override(overrides)
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	where := strings.Join(rules.GetLoadingPrecedence(), string(os.PathListSeparator))

	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	c.Context = cmp.Or(config.Context, raw.CurrentContext)
	if err := cmp.Or(
		checkName("context", c.Context, raw.Contexts, where),
		checkName("cluster", config.Cluster, raw.Clusters, where),
		checkName("user", config.User, raw.AuthInfos, where),
	); err != nil {
		return nil, err
	}
	restConfig, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no cluster is chosen in %s; "+
			"pass --kubeconfig or --context, or set `context` on the environment", where)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig %s: %w", where, err)
	}
	if c.Namespace, _, err = loader.Namespace(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig %s: %w", where, err)
	}
	c.URL = strings.TrimSuffix(restConfig.Host, "/")
	c.Server, c.entries = c.URL, entriesOf(raw, c.Context, config)
	return restConfig, nil
}

func checkName[T any](what, name string, known map[string]T, where string) error {
	if _, found := known[name]; found || name == "" {
		return nil
	}
	choices := cmp.Or(strings.Join(slices.Sorted(maps.Keys(known)), ", "), "none")
	return fmt.Errorf("the kubeconfig %s has no %s %q (it has: %s); correct `%s` or --%s, or log in to that cluster",
		where, what, name, choices, what, what)
}

func (c *Client) String() string {
	if c.Context == "" {
		return "the cluster at " + c.URL
	}
	return fmt.Sprintf("context %q (%s)", c.Context, c.URL)
}

type warningHandler func(string)

// quietKey marks the context of requests whose warnings are not about what the user declares.
type quietKey struct{}

func (h warningHandler) HandleWarningHeaderWithContext(ctx context.Context, code int, _, text string) {
	// Other codes are those of caches on the way.
	if h != nil && code == 299 && text != "" && ctx.Value(quietKey{}) == nil {
		h(text)
	}
}
