package kubectl_test

import (
	"strings"
	"testing"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	. "github.com/fieldwatch/fieldwatch/internal/testing/testowner"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestKubectlsNextApply(t *testing.T) {
	next := strings.Replace(Deployment, "app:1", "app:2", 1)
	clientSide := func(w *World) { w.ApplyClientSide("kubectl-client-side-apply", Deployment); w.Desired = next }
	CheckRules(t, map[string]Rule{
		"a new version": {Story: clientSide, Want: "updates Deployment | updates .image kubectl-client-side-apply", How: "three-way entries"},
		"a hotfix":      {Story: func(w *World) { clientSide(w); w.SetImage() }, Want: "undoes Deployment | resets .image kubectl-set"},
		"a move to server-side takes its own entry along": {
			Story: func(w *World) { clientSide(w); w.Method = policies.ServerSide },
			Want:  "updates Deployment | updates .image kubectl-client-side-apply",
		},
		"a hotfix, server-side": {
			Story: func(w *World) { w.Apply("kubectl", Deployment); w.SetImage(); w.Desired = next },
			Want:  "fails Deployment | conflicts .image kubectl-set", How: "server-side entries",
		},
		"a new object": {Story: func(w *World) { w.Desired = ConfigMap }, Want: "updates ConfigMap | updates", Why: reason.CreatesAsTold},
	})
}
