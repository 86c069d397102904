package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"rules_k8s_stack/e2e/must"
	"rules_k8s_stack/e2e/testproxy"
)

// plugin prints its first token once, and its second from then on.
const plugin = `#!/bin/sh
token=$2
if mkdir "$0.called" 2>/dev/null; then token=$1; fi
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$token"
`

func (w *world) newToken() string {
	config := must.Get(clientcmd.LoadFromFile(w.cluster.NamespaceUser(w.t, w.namespace)))
	return config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Token
}

// useExpiringToken logs in through a plugin, whose first token the server refuses from a
// certain request on.
func (w *world) useExpiringToken(from func(testproxy.Request) bool, second string) {
	first, script := w.newToken(), filepath.Join(w.t.TempDir(), "plugin")
	must.Succeed(os.WriteFile(script, []byte(plugin), 0o644))
	config := must.Get(clientcmd.LoadFromFile(w.proxy.Kubeconfig))
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "sh",
		Args: []string{script, first, second}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
	must.Succeed(clientcmd.WriteToFile(*config, w.proxy.Kubeconfig))

	expired := false
	w.proxy.Add(testproxy.Rule{
		Match: func(r testproxy.Request) bool {
			expired = expired || from(r)
			return expired && r.Header.Get("Authorization") == "Bearer "+first
		},
		Action: func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Set("Authorization", "Bearer expired")
			next.ServeHTTP(rw, r)
		},
	})
}

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	for name, from := range map[string]func(testproxy.Request) bool{
		"discovery": testproxy.Match("GET", "/api"), "read": testproxy.Match("GET", "/pods"),
		"lock":   testproxy.Match("POST", "/leases"),
		"record": testproxy.Match("POST", "/secrets"), "write": testproxy.Match("PATCH", "/pods"), "watch": watchOfPods,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWaitingWorld(t)
			w.useExpiringToken(from, w.newToken())
			w.proxy.Add(testproxy.Rule{Match: watchOfPods, Times: 1, Action: testproxy.Before(w.openGate)})
			if did := fmt.Sprint(w.run(w.apply(gated))); did != "[Pod gated created]" {
				t.Errorf("the run did %s", did)
			}
			if met := w.proxy.Matching(from); len(met) < 2 || !met[0].Picked {
				t.Errorf("the token did not expire there: %v", met)
			}
		})
	}
}

func TestARefusedNewTokenEndsTheRun(t *testing.T) {
	t.Parallel()
	w, lock := newWorld(t), testproxy.Match("POST", "/leases")
	w.useExpiringToken(lock, "revoked")
	w.fails(w.apply(settings), "log in again")
	if requests := w.proxy.Matching(lock); len(requests) != 2 {
		t.Errorf("there were %d attempts, want 2", len(requests))
	}
}

func TestATokenFileThatIsRotatedIsReadAgain(t *testing.T) {
	t.Parallel()
	w, path := newWorld(t), filepath.Join(t.TempDir(), "token")
	first, second := w.newToken(), w.newToken()
	must.Succeed(os.WriteFile(path, []byte(first), 0o600))
	config := must.Get(clientcmd.LoadFromFile(w.proxy.Kubeconfig))
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{TokenFile: path}
	must.Succeed(clientcmd.WriteToFile(*config, w.proxy.Kubeconfig))
	write := testproxy.Match("PATCH", "/configmaps")
	w.proxy.Add(testproxy.Rule{
		Match: func(r testproxy.Request) bool { return write(r) && r.Header.Get("Authorization") == "Bearer "+first },
		Action: func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			must.Succeed(os.WriteFile(path, []byte(second), 0o600))
			testproxy.Status(http.StatusUnauthorized)(rw, r, next)
		},
	})
	if did := fmt.Sprint(w.run(w.apply(settings))); did != "[ConfigMap settings created]" {
		t.Errorf("the run did %s", did)
	}
	if met := w.proxy.Matching(write); !met[0].Picked {
		t.Errorf("the first token was not refused: %v", met)
	}
}
