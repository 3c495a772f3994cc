package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func savedFolders(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, "fieldwatch-saved.*"))
	require.NoError(t, err)
	return found
}

// shell runs a command line in a folder of the release's own. NAMESPACE stands for the release's.
func (s *shop) shell(line string) testcluster.Result {
	result, _ := cluster.Dev.Shell(s.chart, strings.ReplaceAll(line, "NAMESPACE", s.namespace))
	return result
}

func (s *shop) mustRun(line string) string {
	s.Helper()
	result := s.shell(line)
	require.Zero(s, result.ExitCode, result.Stdout+result.Stderr)
	return result.Stdout
}

const (
	revertNow = "fieldwatch revert -n NAMESPACE --now --yes"
	undo      = "fieldwatch revert --yes --undo fieldwatch-saved.*"
)

func TestARevertNowNeedsNoUpgradeAndItsUndoSparesAnAutoscaler(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {a: owners-password}}\n"
	for _, tool := range []string{"helm", "helm3"} {
		s := newShop(t, tool, shopDeployment+secret)
		pristine := s.podSpec()
		s.kubectl("scale deploy app --replicas=3")
		s.kubectl("set image deploy/app app=hotfix")
		s.kubectl(`patch deploy app -p {"spec":{"template":{"spec":{"containers":[{"name":"app","env":[{"name":"A","value":"a\u0085b"}]}]}}}}`)
		s.kubectl(`patch secret app -p {"stringData":{"a":"devs-password"}}`)
		edited := s.podSpec()

		unasked := s.shell("fieldwatch revert -n NAMESPACE --now")
		assert.Equal(t, 2, unasked.ExitCode)
		assert.Contains(t, unasked.Stderr, "no terminal")
		assert.Equal(t, edited, s.podSpec())
		assert.Empty(t, savedFolders(t, s.chart))

		assert.NotRegexp(t, "password|cGFzc3dvcm|Bhc3N3b3Jk|wYXNzd29y", s.mustRun(revertNow))
		assert.Equal(t, pristine, s.podSpec())
		assert.Zero(t, s.preview().exitCode)

		s.kubectl(`patch deploy app --subresource=scale --field-manager=kube-controller-manager --type=merge -p {"spec":{"replicas":20}}`)
		s.mustRun(undo)
		assert.Equal(t, edited, s.podSpec())
		assert.Equal(t, "20", s.kubectl("get deploy app -o jsonpath={.spec.replicas}"))
		assert.Equal(t, "ZGV2cy1wYXNzd29yZA==", s.kubectl("get secret app -o jsonpath={.data.a}"))
		assert.Equal(t, 2, strings.Count(s.mustRun(undo), "is as it was before the revert"))
	}
}

func TestAnUndoIsLoggedAsAReassignment(t *testing.T) {
	log := serve(t, "--policy=helm")
	s := newShop(t, "helm", shopDeployment)
	kubectl(t, cluster.Admin, "label namespace %s %s", s.namespace, optIn)
	s.kubectl("set image deploy/app app=hotfix")
	s.mustRun("fieldwatch revert -n NAMESPACE --additions --yes")
	log.next(t)
	s.mustRun(undo)
	records := log.next(t)
	require.Len(t, records, 1)
	assert.Equal(t, analysis.Reassigned, records[0].Fields[0].Change)
	assert.False(t, records[0].TrackingReset)
}

func TestAPlanOfAnEarlierReleaseIsAppliedAndUndone(t *testing.T) {
	s := newShop(t, "helm3", shopDeployment+"---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: app}, spec: {size: 1}}\n")
	s.kubectl("set env deploy/app DEBUG=1")
	s.kubectl(`patch widget app --type=merge -p {"spec":{"size":2}}`)
	plans, _ := planned(t, "", "-n", s.namespace)
	for i := range plans.Plans {
		plans.Plans[i].Edit = nil
	}
	saved, err := json.Marshal(plans)
	require.NoError(t, err)
	s.mustRun("fieldwatch revert --yes --plan " + writeFile(t, "plan.json", string(saved)))
	s.requireClean()
	s.mustRun(undo)
	assert.Len(t, s.plan(), 2)
}

func TestASavedPlanIsNotNarrowed(t *testing.T) {
	s := newShop(t, "helm", shopSettings)
	s.kubectl("label cm settings team=a")
	s.mustRun("fieldwatch plan -n NAMESPACE --additions -o json > plan.json")
	for _, arguments := range []string{"-n other", "--manager=bot", "deploy", "--now"} {
		result := s.shell("fieldwatch revert --yes --plan plan.json " + arguments)
		assert.Equal(t, 2, result.ExitCode)
		assert.Contains(t, result.Stderr, "take all that was saved")
	}
	assert.Len(t, s.plan(), 1)
}

// The proxy stores the first patch, interrupts the command, and keeps the answer from it.
func TestAnInterruptEndsWithEachObjectsStateAndTheUndo(t *testing.T) {
	var templates strings.Builder
	for n := range 12 {
		templates.WriteString(strings.ReplaceAll(shopSettings, "settings", fmt.Sprint("c", n)))
	}
	s := newShop(t, "helm3", templates.String())
	s.kubectl("label cm -l app.kubernetes.io/managed-by=Helm team=a")
	s.mustRun("fieldwatch plan -n NAMESPACE --additions -o json > plan.json")

	target, err := url.Parse(cluster.Dev.Config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(cluster.Dev.Config)
	require.NoError(t, err)
	var command atomic.Pointer[exec.Cmd]
	interrupt := sync.OnceFunc(func() {
		assert.NoError(t, command.Load().Process.Signal(os.Interrupt))
		time.Sleep(500 * time.Millisecond)
	})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method != http.MethodPatch {
			return nil
		}
		interrupt()
		return errors.New("lost")
	}
	server := httptest.NewServer(proxy)
	defer server.Close()

	command.Store(testcluster.Command("", cluster.Fieldwatch, "revert", "--yes", "--plan=plan.json", "--server="+server.URL))
	command.Load().Dir = s.chart
	result, _ := testcluster.Run(command.Load(), "")
	assert.Equal(t, 1, result.ExitCode)
	patched := strings.Count(result.Stdout, "Patched ConfigMap")
	assert.Positive(t, patched)
	assert.Equal(t, 12-patched, strings.Count(result.Stderr, "was interrupted"), result.Stderr)
	assert.Len(t, s.plan(), 12-patched)
	assert.Contains(t, result.Stdout, "To undo this, run: ")
	s.mustRun(undo)
	assert.Len(t, s.plan(), 12)
}

func TestALostVersionOfAnEntryIsForetold(t *testing.T) {
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: relics.lost.example.com},
  spec: {group: lost.example.com, scope: Namespaced, names: {kind: Relic, plural: relics}, versions: [
    {name: v1, served: true, storage: true, schema: &s {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}%s]}}`
	define := func(oldVersion string, isServed bool) {
		kubectlWith(t, cluster.Admin, fmt.Sprintf(definition, oldVersion), "apply -f -")
		eventually(t, "discovery has followed", func() bool {
			_, oldErr := cluster.Admin.Client.Discovery().ServerResourcesForGroupVersion("lost.example.com/v1beta1")
			_, err := cluster.Admin.Kubectl("", "explain", "relics.lost.example.com")
			return err == nil && (oldErr == nil) == isServed
		})
	}
	define(", {name: v1beta1, served: true, storage: false, schema: *s}", true)
	defer kubectl(t, cluster.Admin, "delete crd relics.lost.example.com")
	s := newShop(t, "helm", "{apiVersion: lost.example.com/v1, kind: Relic, metadata: {name: app}, spec: {size: 1}}")
	s.kubectl(`patch relics.v1beta1.lost.example.com app --type=merge -p {"spec":{"extra":1}}`)

	define("", false)
	eventually(t, "the upgrade fails", func() bool { return s.upgrade() != nil })
	assert.Equal(t, []string{"fails Relic/app"}, s.preview().gists)
	assert.Contains(t, s.shell("fieldwatch plan -n NAMESPACE").Stdout, "Every server-side apply fails")

	define(", {name: v1beta1, served: false, storage: false, schema: *s}", false)
	eventually(t, "the remedy works", func() bool { return s.upgrade() == nil })
	assert.Equal(t, preview.Leaves, s.preview().Objects[0].Verdict)
}

// Each row is reverted at once, upgraded with the same chart, and put back. Then it is left to the next upgrade.
func TestAnUndoAfterAnUpgradeGivesBackEveryValue(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: 80}]}}"
		secret  = "{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {a: owners}}"
		gadget  = "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: app}, spec: {size: 1}}"
	)
	for name, row := range map[string]struct{ manifest, kind, patch, shown string }{
		"a default":              {service, "service", `[{"op":"replace","path":"/spec/sessionAffinity","value":"ClientIP"}]`, ".spec"},
		"a key sent as text":     {secret, "secret", `[{"op":"replace","path":"/data/a","value":"ZGV2cw=="}]`, ".data"},
		"a null in an added map": {gadget, "gadget", `[{"op":"add","path":"/spec/x","value":{"a":null,"b":1}}]`, ".spec"},
		"a null for a value":     {gadget, "gadget", `[{"op":"replace","path":"/spec/size","value":null}]`, ".spec"},
		"an address that was given up": {
			service, "service",
			`[{"op":"replace","path":"/spec/type","value":"ExternalName"},{"op":"add","path":"/spec/externalName","value":"a.b"}]`, ".spec",
		},
	} {
		for _, tool := range []string{"helm", "helm3"} {
			t.Run(name+" "+tool, func(t *testing.T) {
				s := newShop(t, tool, row.manifest)
				shown := func() string { return s.kubectl("get %s app -o jsonpath={%s}", row.kind, row.shown) }
				s.kubectl("patch %s app --type=json -p %s", row.kind, row.patch)
				edited := shown()
				s.mustRun(revertNow + " --additions")
				assert.NotEqual(t, edited, shown())
				require.NoError(t, s.upgrade())
				s.mustRun(undo)
				assert.Equal(t, edited, shown())

				s.mustRun("fieldwatch revert -n NAMESPACE --additions --yes")
				require.NoError(t, s.upgrade())
				assert.NotEqual(t, edited, shown())
			})
		}
	}
}

func TestAnUndoGivesBackWhatTheAPIServerDroppedAlongWithTheRevert(t *testing.T) {
	for _, tool := range []string{"helm", "helm3"} {
		s := newShop(t, tool, "{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {type: ClusterIP, ports: [{port: 80}]}}")
		s.kubectl(`patch service app -p {"spec":{"type":"NodePort","externalTrafficPolicy":"Local"}}`)
		shown := func() string {
			return s.kubectl("get service app --show-managed-fields -o jsonpath={.spec}{.metadata.managedFields[*]['manager','fieldsV1']}")
		}
		edited := shown()
		s.mustRun(revertNow)
		assert.NotContains(t, shown(), "Local", tool)
		s.mustRun(undo)
		assert.Equal(t, edited, shown(), tool)
	}
}
