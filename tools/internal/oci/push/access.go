package push

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"rules_k8s_stack/tools/internal/object/manifest"
)

// Access says how registries may be reached, beyond HTTPS with the system's
// authorities and those in Docker's certs.d.
type Access struct {
	// CAFiles contain further authorities, as PEM.
	CAFiles []string
	// PlainHTTP lists the hosts off loopback, each with its port if it has one, that need no TLS.
	PlainHTTP []string
	// RequestTimeout is how long a request may go without progress. Zero is the default.
	RequestTimeout time.Duration
}

func (a Access) allowsPlainHTTP(host string) bool {
	return isLoopback(host) || slices.ContainsFunc(a.PlainHTTP, func(allowed string) bool {
		return strings.EqualFold(allowed, host)
	})
}

func (a Access) parseTag(reference string) (name.Tag, error) { return parse(a, name.NewTag, reference) }

// parse reads a reference with one of the library's functions, and lets its registry use plain HTTP if that is allowed.
func parse[R name.Reference](a Access, read func(string, ...name.Option) (R, error), reference string) (R, error) {
	ref, err := read(reference)
	if err == nil && a.allowsPlainHTTP(ref.Context().RegistryStr()) {
		return read(reference, name.Insecure)
	}
	return ref, err
}

// isLoopback reports whether host, which may have a port, is this machine.
func isLoopback(host string) bool {
	hostname := (&url.URL{Host: host}).Hostname()
	if address, err := netip.ParseAddr(hostname); err == nil {
		return address.IsLoopback()
	}
	return hostname == "localhost" || strings.HasSuffix(hostname, ".localhost")
}

// tlsConfig reads certs.d as Docker does: *.crt are authorities, and each *.cert is a
// client certificate with its *.key. It returns nil if the defaults will do.
func (a Access) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	for _, file := range a.CAFiles {
		if err := trust(config, file); err != nil {
			return nil, fmt.Errorf("--registry-ca: %w", err)
		}
	}
	for _, directory := range certDirectories(host) {
		files, _ := os.ReadDir(directory) // Most registries have none.
		for _, entry := range files {
			var err error
			switch file := filepath.Join(directory, entry.Name()); filepath.Ext(file) {
			case ".crt":
				err = trust(config, file)
			case ".cert":
				err = identify(config, file)
			}
			// The daemon's files may be root's alone, and the registry may not need them.
			if err != nil && !errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
		}
	}
	if config.RootCAs == nil && config.Certificates == nil {
		return nil, nil
	}
	return config, nil
}

func trust(config *tls.Config, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if config.RootCAs == nil {
		system, _ := x509.SystemCertPool() // A machine may have none.
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
	}
	if text, err = manifest.CleanText(file, text); err != nil || !config.RootCAs.AppendCertsFromPEM(text) {
		return fmt.Errorf("%s contains no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----", file)
	}
	return nil
}

func identify(config *tls.Config, file string) error {
	pair, err := tls.LoadX509KeyPair(file, strings.TrimSuffix(file, ".cert")+".key")
	if err != nil {
		return fmt.Errorf("client certificate %s: %w; it needs a .key beside it, and an authority's name must end in .crt",
			file, err)
	}
	config.Certificates = append(config.Certificates, pair)
	return nil
}

// certDirectories are those of Docker Desktop, of a rootless daemon and of the system's.
func certDirectories(host string) []string {
	system := "/etc/docker"
	if runtime.GOOS == "windows" {
		system, host = filepath.Join(os.Getenv("ProgramData"), "docker"), strings.ReplaceAll(host, ":", "")
	}
	own, rootless := os.Getenv("DOCKER_CONFIG"), os.Getenv("XDG_CONFIG_HOME")
	if home, err := os.UserHomeDir(); err == nil {
		own, rootless = cmp.Or(own, filepath.Join(home, ".docker")), cmp.Or(rootless, filepath.Join(home, ".config"))
	}
	if rootless != "" {
		rootless = filepath.Join(rootless, "docker")
	}
	var directories []string
	for _, root := range []string{own, rootless, system} {
		if root != "" {
			directories = append(directories, filepath.Join(root, "certs.d", host))
		}
	}
	return directories
}
