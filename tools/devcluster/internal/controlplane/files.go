package controlplane

import (
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// contextName names the cluster and the context in a kubeconfig.
const contextName = "devcluster"

// Files in Config.StateDir, which is the servers' working directory.
const (
	etcdDataDir           = "etcd"
	caFile                = "ca.crt"
	serviceAccountKeyFile = "service-account.key"
	auditPolicyFile       = "audit-policy.yaml"
)

// kubeletClient names the key pair with which the API server calls the kubelet.
const kubeletClient = "kubelet-client"

func certFile(program string) string       { return program + ".crt" }
func keyFile(program string) string        { return program + ".key" }
func kubeconfigFile(program string) string { return program + ".kubeconfig" }

// auditPolicy logs one line a request, with no object in it. A deletion keeps its body, which is
// only options, because that is where a client asks for a dry run.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- level: Request
  verbs: [delete, deletecollection]
- level: Metadata
`

// Kubeconfig returns a self-contained kubeconfig for a user who may do anything.
func (p *Plane) Kubeconfig(user string) ([]byte, error) {
	pair, err := p.config.Authority.Client(user, "system:masters")
	if err != nil {
		return nil, err
	}
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: contextName,
		Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: user}},
		Clusters: map[string]*clientcmdapi.Cluster{
			contextName: {Server: loopbackURL(p.ports.api), CertificateAuthorityData: p.config.Authority.Cert},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			user: {ClientCertificateData: pair.Cert, ClientKeyData: pair.Key},
		},
	})
}

// writeFiles writes everything that the servers' flags refer to.
func (p *Plane) writeFiles() error {
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return fmt.Errorf("generating the service account key: %w", err)
	}
	files := map[string][]byte{
		caFile:                p.config.Authority.Cert,
		serviceAccountKeyFile: signingKey,
		auditPolicyFile:       []byte(auditPolicy),
	}
	for _, program := range []string{etcd, apiServer} {
		pair, err := p.config.Authority.Server(program, p.config.Network.apiServerNames()...)
		if err != nil {
			return err
		}
		files[certFile(program)], files[keyFile(program)] = pair.Cert, pair.Key
	}
	pair, err := p.config.Authority.Client("system:"+apiServer, "system:masters")
	if err != nil {
		return err
	}
	files[certFile(kubeletClient)], files[keyFile(kubeletClient)] = pair.Cert, pair.Key
	if err := p.config.Network.addFiles(files); err != nil {
		return err
	}
	for _, program := range []string{controllerManager, scheduler} {
		if files[kubeconfigFile(program)], err = p.Kubeconfig("system:" + program); err != nil {
			return err
		}
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(p.config.StateDir, name), data, 0o600); err != nil {
			return err
		}
	}
	// An earlier attempt's data would name that attempt's ports.
	return os.RemoveAll(filepath.Join(p.config.StateDir, etcdDataDir))
}
