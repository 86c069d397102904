package faults

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os/exec"
	"testing"

	"rules_k8s_stack/e2e/testcluster"
)

// onHistory returns a command for the target that apply makes.
func (w *world) onHistory(args ...string) *exec.Cmd {
	return w.command(testcluster.Binary(w.t, "applier"), append(args, "--id=plain")...)
}

func configMapOf(value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {value: %q}}", value)
}

func TestLargeSnapshotsGiveWayUnderAQuota(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// No two of these fit in one Secret.
	release := func() string {
		noise := make([]byte, 500<<10)
		_, _ = rand.Read(noise)
		value := base64.StdEncoding.EncodeToString(noise)
		w.run(w.apply(configMapOf(value)))
		return value
	}
	countSecrets := func() int { return len(w.list(secrets, w.namespace, "k8s-stack/history")) }
	release()
	release()
	previous := release()
	if count := countSecrets(); count != 3 {
		t.Errorf("with no quota, three revisions take %d Secrets", count)
	}

	w.kubectl("create", "quota", "few", "--hard=count/secrets=10")
	w.kubectl("wait", "quota/few", "--for=jsonpath={.status.used}", "--timeout=2m")
	release()
	if count := countSecrets(); count != 2 {
		t.Errorf("under a quota, the history takes %d Secrets", count)
	}
	w.fails(w.onHistory("rollback", "1"), "revision 1 were not kept")
	w.run(w.onHistory("rollback"))
	if w.kubectl("get", "configmap/settings", "-o=jsonpath={.data.value}") != previous {
		t.Error("the previous release is not back")
	}
}
