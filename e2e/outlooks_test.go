package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

type finding struct {
	Kind, Path, User string
	Count            int
	Surviving        bool
	Outlook          outlook.Outlook
}

func reported(t *testing.T, log string) []finding {
	t.Helper()
	result := fieldwatch(cluster.Admin, log, "report", "-", "-o", "json")
	require.Zero(t, result.ExitCode, result.Stderr)
	var report struct{ Findings []finding }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
	return report.Findings
}

func openFindings(t *testing.T, log string) (gists []string) {
	t.Helper()
	for _, f := range reported(t, log) {
		if f.Outlook.Meaning().Open {
			gists = append(gists, fmt.Sprint(strings.Split(f.Kind, ".")[0], " ", strings.TrimPrefix(f.Path, container), " ", f.Outlook))
		}
	}
	slices.Sort(gists)
	return gists
}

// withScan returns the log so far, with a scan that has no flag to name the cluster.
func (l *log) withScan(t *testing.T, namespace string) string {
	l.next(t)
	return l.Stdout.String() + fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "-o", "json").Stdout
}

func TestOutlooksForetellTheOwnersApply(t *testing.T) {
	log, namespace := serve(t, "--cluster-name=prod"), newNamespace(t, optIn)
	desired := deployment(namespace) + managed("v1", "Secret", namespace, "stringData: {a: b}")
	ownerApplies(t, desired)
	for _, edit := range []string{
		"set image deploy/app app=first",
		"set env deploy/app DEBUG=1",
		`patch secret app -p {"stringData":{"a":"c"}}`,
	} {
		kubectl(t, cluster.Dev, "-n %s %s", namespace, edit)
	}
	kubectl(t, cluster.Admin, "-n %s set image deploy/app app=second --field-manager=other", namespace)
	const stays = `Deployment .env[name="DEBUG"] restarts-pods`
	assert.Equal(t, []string{stays, "Deployment .image overrides", "Secret .data.a overrides"}, openFindings(t, log.withScan(t, namespace)))
	ownerApplies(t, desired)
	assert.Equal(t, []string{stays}, openFindings(t, log.withScan(t, namespace)))
}

func TestConcurrentPatchesAreOneWriteEach(t *testing.T) {
	const patches = 12
	log, namespace := serve(t), newNamespace(t, optIn)
	ownerApplies(t, configMap(namespace))
	var patchers sync.WaitGroup
	for i := range patches {
		patchers.Go(func() {
			_, err := cluster.Dev.Client.CoreV1().ConfigMaps(namespace).
				Patch(t.Context(), "app", types.MergePatchType,
					fmt.Appendf(nil, `{"data":{"key-%d":"x"}}`, i), metav1.PatchOptions{FieldManager: "patcher"})
			assert.NoError(t, err)
		})
	}
	patchers.Wait()
	findings := reported(t, log.withScan(t, namespace))
	require.Len(t, findings, patches)
	for _, f := range findings {
		assert.Equal(t, finding{"ConfigMap", f.Path, "dev@example.com", 1, true, outlook.Stays}, f)
	}
}

func TestAWriteThatIsRefusedLaterIsNotCalledStored(t *testing.T) {
	log, namespace := serve(t), newNamespace(t, optIn)
	ownerApplies(t, configMap(namespace))
	// Validating webhooks are called side by side, so fieldwatch is asked about a write that this one fails.
	refuser := manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "refuser", nil, `webhooks:
- {name: refuser.example.com, admissionReviewVersions: [v1], sideEffects: None,
   clientConfig: {url: "https://`+log.WebhookAddress+`/untrusted"},
   objectSelector: {matchLabels: {refuse: me}},
   rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}]}`)
	kubectlWith(t, cluster.Admin, refuser, "create -f -")
	defer kubectlWith(t, cluster.Admin, refuser, "delete -f -")
	label := []string{"-n", namespace, "label", "cm", "app", "refuse=me"}
	eventually(t, "the write is refused", func() bool {
		_, err := cluster.Dev.Kubectl("", append(label, "--dry-run=server")...)
		return err != nil
	})
	_, err := cluster.Dev.Kubectl("", label...)
	require.Error(t, err)
	findings := reported(t, log.withScan(t, namespace))
	require.Len(t, findings, 1)
	assert.False(t, findings[0].Surviving)
	assert.Contains(t, []outlook.Outlook{outlook.NotStored, outlook.Unknown}, findings[0].Outlook)
}
