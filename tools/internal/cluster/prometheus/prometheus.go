// Package prometheus asks a Prometheus server for the one value of a query.
package prometheus

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"
)

const timeout = 30 * time.Second

// ErrNoValue means that the server ran the query, and its answer is not one number.
var ErrNoValue = errors.New("no value")

// isInfo matches the hints about a query that some servers list among their warnings. The result is whole.
var isInfo = regexp.MustCompile(`^(PromQL info: |\d+ more info annotations omitted$)`)

// Config says how to reach a server.
type Config struct {
	Address string
	// CAFile contains certificates to trust beside the system's.
	CAFile string
	// Token is a bearer token. TokenFile contains one, and is read again as it is renewed.
	Token, TokenFile string
}

// Client is a connection to one server.
type Client struct {
	api v1.API
	// name is the address without a password.
	name string
}

// New makes no request.
func New(config Config) (*Client, error) {
	address, err := url.Parse(config.Address)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		return nil, errors.New("the address of Prometheus must start with http:// or https://, and name a host")
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	if config.CAFile != "" {
		if base.TLSClientConfig, err = trusting(config.CAFile); err != nil {
			return nil, err
		}
	}
	var sender http.RoundTripper = base
	if config.Token != "" || config.TokenFile != "" {
		sender, err = transport.NewBearerAuthWithRefreshRoundTripper(strings.TrimSpace(config.Token), config.TokenFile, base)
		if err != nil {
			return nil, fmt.Errorf("reading the token for Prometheus: %w", err)
		}
	}
	// A redirect would take the token along, and mostly leads to a login page.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := api.NewClient(api.Config{Address: config.Address, Client: &http.Client{Transport: sender, CheckRedirect: stay}})
	if err != nil {
		return nil, err
	}
	return &Client{api: v1.NewAPI(client), name: address.Redacted()}, nil
}

func trusting(file string) (*tls.Config, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the CA of Prometheus: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(certificates, []byte("\ufeff"))) {
		return nil, fmt.Errorf("%s contains no PEM certificate", file)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// Value runs an instant query at the server's own time, so this machine's clock plays no part.
func (c *Client) Value(ctx context.Context, query string) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, warnings, err := c.api.Query(ctx, query, time.Time{})
	if err != nil {
		return 0, c.explain(err)
	}
	// A warning is how Thanos and remote reads say that a part of the data is missing.
	for _, warning := range warnings {
		if !isInfo.MatchString(warning) {
			return 0, fmt.Errorf("%w, since the server warns that data may be missing: %s", ErrNoValue, warning)
		}
	}
	switch result := result.(type) {
	case *model.Scalar:
		return float64(result.Value), nil
	case model.Vector:
		return only(result)
	default:
		return 0, errors.New("the query gives a range; wrap it in a function such as rate() or avg_over_time()")
	}
}

func only(samples model.Vector) (float64, error) {
	switch {
	case len(samples) == 0:
		return 0, fmt.Errorf("%w: no series matches", ErrNoValue)
	case len(samples) > 1:
		return 0, fmt.Errorf("%w: there are %d series; make them one with sum() or max()", ErrNoValue, len(samples))
	case samples[0].Histogram != nil:
		return 0, fmt.Errorf("%w: it is a histogram; use histogram_quantile()", ErrNoValue)
	default:
		return float64(samples[0].Value), nil
	}
}

func (c *Client) explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
			return fmt.Errorf("%s has a certificate from an unknown authority; "+
				"set `prometheus_ca`, or pass --prometheus-ca", c.name)
		}
		return fmt.Errorf("%s cannot be reached: %w", c.name, failure.Err)
	}
	refusal, ok := errors.AsType[*v1.Error](err)
	switch {
	case ok && refusal.Type == v1.ErrBadData:
		return fmt.Errorf("%s refuses the query: %s", c.name, refusal.Msg)
	case ok && (strings.HasSuffix(refusal.Msg, "401") || strings.HasSuffix(refusal.Msg, "403")):
		return fmt.Errorf("%s denies access (%s); set `prometheus_token_env`, or pass --prometheus-token-file", c.name, refusal.Msg)
	default:
		return fmt.Errorf("%s: %w", c.name, err)
	}
}
