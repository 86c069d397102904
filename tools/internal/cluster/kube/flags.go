package kube

import "net/url"

// flags returns those that take kubectl, or another run, to the same cluster as the same user. They contain no secret.
func (c Config) flags() (flags []string) {
	add := func(name, value string) {
		if value != "" {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	access := c.Access
	if address, err := url.Parse(access.Server); err == nil {
		access.Server = address.Redacted()
	}
	add("kubeconfig", expandHome(c.Kubeconfig))
	add("context", c.Context)
	add("cluster", c.Cluster)
	add("user", c.User)
	add("server", access.Server)
	add("tls-server-name", access.TLSServerName)
	add("certificate-authority", access.CertificateAuthority)
	if access.InsecureSkipTLSVerify {
		add("insecure-skip-tls-verify", "true")
	}
	add("client-certificate", access.ClientCertificate)
	add("client-key", access.ClientKey)
	add("as", access.As)
	add("as-uid", access.AsUID)
	for _, group := range access.AsGroups {
		add("as-group", group)
	}
	return flags
}
