package helm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/testing/testapi"
)

// dryRunOf has a shell script stand in for Helm.
func dryRunOf(t *testing.T, script, line string) DryRun {
	program := filepath.Join(t.TempDir(), "helm")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	arguments, err := ParseArguments(strings.Fields("shop ./chart " + line))
	require.NoError(t, err)
	return DryRun{Program: program, Arguments: arguments, Namespace: "shop"}
}

func TestHelmsMessageHasNoneOfTheUsersValues(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("values.yaml", []byte("auth: {password: hunter22}"), 0o600))
	require.NoError(t, os.WriteFile("password.txt", []byte("hunter22\n"), 0o600))
	for line, mayBeRepeated := range map[string]bool{
		"--set replicas=2,password=hunter22":       false,
		"--set-string password=hunter22":           false,
		"--set-literal=password=hunter22":          false,
		`--set-json auth={"password":"hunter22"}`:  false,
		"--set password=*hunter22":                 false,
		"--password hunter22":                      false,
		"-f values.yaml":                           true,
		"-f other.yaml,values.yaml":                true,
		"--set-file a=other,password=password.txt": true,
	} {
		dryRun := dryRunOf(t, "echo 'Error: UPGRADE FAILED: too weak: hunter22' >&2; exit 1", line)
		rendering, err := dryRun.Render(t.Context(), connectTo(t))
		require.NoError(t, err)
		assert.Regexp(t, "^too weak", rendering.Failure, line)
		assert.NotContains(t, rendering.Failure, "hunter22", line)
		assert.Equal(t, mayBeRepeated, dryRun.MayBeRepeated(), line)
	}
}

// connectTo leads to a cluster with these Secrets in the namespace shop.
func connectTo(t *testing.T, secrets ...corev1.Secret) func() (*cluster.Client, error) {
	server := testapi.New()
	create := func(object *unstructured.Unstructured) {
		_, err := server.Client(object, "shop").Create(t.Context(), object, metav1.CreateOptions{FieldManager: "admin"})
		require.NoError(t, err)
	}
	create(owner.Stub("Namespace", "", "shop"))
	for _, secret := range secrets {
		secret.APIVersion, secret.Kind, secret.Name = "v1", "Secret", "app"
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&secret)
		require.NoError(t, err)
		create(&unstructured.Unstructured{Object: content})
	}
	return func() (*cluster.Client, error) { return cluster.Connect(server.Config()) }
}

func TestHelmsMessageHasNothingOfASecret(t *testing.T) {
	stored := corev1.Secret{Data: map[string][]byte{"release": []byte(pack(`{"config": {"auth": {"password": "hunter22"}}}`))}}
	stored.Labels = map[string]string{"owner": "helm", "name": "shop"}
	lookedUp := corev1.Secret{Data: map[string][]byte{"password": []byte("hunter22")}}
	for name, row := range map[string]struct {
		secret      corev1.Secret
		showsValues bool
		want        string
	}{
		"a stored value":                {stored, false, "keep (withheld)"},
		"a stored value, on request":    {stored, true, "keep hunter22"},
		"a Secret's data, even on that": {lookedUp, true, "keep (withheld)"},
	} {
		dryRun := dryRunOf(t, "echo 'Error: keep hunter22' >&2; exit 1", "")
		dryRun.ShowsValues = row.showsValues
		rendering, err := dryRun.Render(t.Context(), connectTo(t, row.secret))
		require.NoError(t, err)
		assert.Equal(t, row.want, rendering.Failure, name)
	}
}

func TestWhatHelmPrints(t *testing.T) {
	const release = `{"name": "shop", "namespace": "shop", "info": {"status": "pending-upgrade"}, "manifest": ""}`
	for script, wantError := range map[string]string{
		"echo '" + release + "'":                   "",
		"echo 'Pulled: a'; echo '" + release + "'": "",
		"echo Happy Helming":                       "has not printed a release",
		"exit 3":                                   "running Helm",
	} {
		rendering, err := dryRunOf(t, script, "--no-hooks").Render(t.Context(), nil)
		if wantError != "" {
			assert.ErrorContains(t, err, wantError)
		} else if assert.NoError(t, err, script) {
			assert.Equal(t, Flags{SkipsHooks: true}, rendering.Flags)
		}
	}
}
