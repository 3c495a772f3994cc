package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/testing/testapi"
)

// dryRunOf has a shell script stand in for Helm. The chart's files are pairs of a name and a text.
func dryRunOf(t *testing.T, script, line string, chart ...string) DryRun {
	folder := t.TempDir()
	program, archive := filepath.Join(folder, "helm"), filepath.Join(folder, "shop.tgz")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	require.NoError(t, os.WriteFile(archive, archiveOf(t, chart...), 0o600))
	arguments, err := ParseArguments(strings.Fields("shop " + archive + " " + line))
	require.NoError(t, err)
	return DryRun{Program: program, Arguments: arguments, Namespace: "shop", Patience: time.Minute, Connect: connectTo(t)}
}

func archiveOf(t *testing.T, pairs ...string) []byte {
	files := fstest.MapFS{"shop/templates/db.yaml": {Data: []byte(`{{ fail (print "too weak: " .Values.password) }}`)}}
	for i := 0; i < len(pairs); i += 2 {
		files["shop/"+pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)
	require.NoError(t, errors.Join(writer.AddFS(files), writer.Close(), zipper.Close()))
	return archive.Bytes()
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
		secret.APIVersion, secret.Kind, secret.Name = "v1", "Secret", "sh.helm.release.v1.shop.v1"
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&secret)
		require.NoError(t, err)
		create(&unstructured.Unstructured{Object: content})
	}
	return func() (*cluster.Client, error) { return cluster.Connect(server.Config()) }
}

const (
	place     = "execution error at (shop/templates/db.yaml:3:4)"
	tooWeak   = "echo 'Error: UPGRADE FAILED: " + place + ": too weak: hunter22' >&2; exit 1"
	scrubbed  = place + ": too weak: (withheld)"
	placeOnly = "execution error: shop/templates/db.yaml:3:4. The rest of the message may quote a credential. " +
		"To read it, run the same `helm upgrade` with --dry-run=server."
)

func failureOf(t *testing.T, dryRun DryRun) reason.Reason {
	rendering, err := dryRun.Render(t.Context())
	require.NoError(t, err)
	assert.Equal(t, placeOnly, rendering.Failure.Gist)
	return rendering.Failure
}

func TestHelmsMessageHasNoneOfTheUsersValues(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("values.yaml", []byte("a: b\n---\nauth: {password: hunter22}"), 0o600))
	require.NoError(t, os.WriteFile("password.txt", []byte("hunter22\n"), 0o600))
	for line, mayBeRepeated := range map[string]bool{
		"--set replicas=2,password=hunter22":       false,
		"--set-string password=hunter22":           false,
		"--set-literal=password=hunter22":          false,
		`--set-json auth={"password":"hunter22"}`:  false,
		"--set password=*hunter22":                 false,
		"--set users={hunter22,other}":             false,
		"--password hunter22":                      false,
		"-f /dev/stdin":                            false,
		"-f values.yaml":                           true,
		"-f other.yaml,values.yaml":                true,
		"--set-file a=other,password=password.txt": true,
	} {
		dryRun := dryRunOf(t, tooWeak, line)
		dryRun.Stdin = strings.NewReader("password: hunter22")
		assert.Equal(t, scrubbed, failureOf(t, dryRun).Message, line)
		assert.Equal(t, mayBeRepeated, dryRun.MayBeRepeated(), line)
	}
}

func TestHelmsMessageIsShownOnlyIfAllThatItCouldQuoteIsKnown(t *testing.T) {
	const lookup = `{{ (lookup "v1" "Secret" "other" "db").data }}`
	stored := corev1.Secret{Data: map[string][]byte{"release": []byte(pack(`{"config": {"auth": {"password": "hunter22"}}}`))}}
	stored.Labels = map[string]string{"owner": "helm", "name": "shop", "version": "1", "status": "deployed"}
	for name, row := range map[string]struct {
		line        string
		chart       []string
		secrets     []corev1.Secret
		showsValues bool
		want        string
	}{
		"a stored value":             {secrets: []corev1.Secret{stored}, want: scrubbed},
		"a stored value, on request": {secrets: []corev1.Secret{stored}, showsValues: true, want: place + ": too weak: hunter22"},
		"the chart's value":          {chart: []string{"values.yaml", "password: hunter22"}, want: scrubbed},
		"a subchart's value":         {chart: []string{"charts/db.tgz", string(archiveOf(t, "values.yaml", "a: hunter22"))}, want: scrubbed},
		"the chart's file":           {chart: []string{"key.txt", "hunter22", "templates/a", `{{ .Files.Get "key.txt" }}`}, want: scrubbed},
		"a lookup, even on request":  {chart: []string{"templates/_a.tpl", lookup}, showsValues: true, want: placeOnly},
		"a lookup in a value":        {chart: []string{"values.yaml", "a: '" + lookup + "'"}, want: placeOnly},
		"a plugin's URL":             {line: "-f secrets://values.yaml", want: placeOnly},
		"a post-renderer":            {line: "--post-renderer ./inject", want: placeOnly},
		"a chart that is not there":  {line: "--repo https://charts.example.com", want: placeOnly},
	} {
		dryRun := dryRunOf(t, tooWeak, row.line, row.chart...)
		dryRun.ShowsValues = row.showsValues
		dryRun.Connect = connectTo(t, row.secrets...)
		assert.Equal(t, row.want, failureOf(t, dryRun).Message, name)
	}
}

func TestWhatHelmPrints(t *testing.T) {
	const release = `{"name": "shop", "namespace": "shop", "info": {"status": "pending-upgrade"}, "manifest": ""}`
	failing := func(lines ...string) string { return "cat >&2 <<'END'\n" + strings.Join(lines, "\n") + "\nEND\nexit 1" }
	answer := func(status string) string {
		return `I0102 03:04:05.6 7 round_trippers.go:632] "Response" verb="GET" url="https://a/b" status="` + status + `" milliseconds=4`
	}
	const olderAnswer = "I0102 03:04:05.6 7 round_trippers.go:553] GET https://a/b 503 Service Unavailable in 3 milliseconds"
	for script, want := range map[string]string{
		"echo '" + release + "'":                   "",
		"echo 'Pulled: a'; echo '" + release + "'": "",
		"echo Happy Helming":                       "has not printed a release",
		"exit 3":                                   "exit status 3, and gave no error message",
		failing("panic: out of luck"):              "It said: panic: out of luck",
		failing("Error: unknown flag: --instal"):   "not valid for Helm: unknown flag: --instal",

		failing(answer("200 OK"), "Error: boom"):                                        "own-dry-run-fails",
		failing(answer("500 Internal Server Error"), "Error: boom"):                     "nothing is known",
		failing(answer(""), "Error: boom"):                                              "nothing is known",
		failing(olderAnswer, "Error: boom"):                                             "nothing is known",
		failing("Error: dial tcp: connection refused"):                                  "nothing is known",
		failing(answer("503"), "Error: "+place+": connection refused"):                  "own-dry-run-fails",
		failing(`Error: secrets is forbidden: User "a" cannot list resource "secrets"`): "own-dry-run-forbidden",
	} {
		switch rendering, err := dryRunOf(t, script, "--no-hooks").Render(t.Context()); {
		case err != nil && want != "":
			assert.ErrorContains(t, err, want, script)
		case assert.NoError(t, err, script):
			assert.Equal(t, reason.Code(want), rendering.Failure.Code, script)
			assert.Equal(t, Flags{SkipsHooks: true}, rendering.Flags)
		}
	}
}

func TestASilentHelmIsStopped(t *testing.T) {
	dryRun := dryRunOf(t, "exec sleep 600", "")
	dryRun.Patience = time.Millisecond
	_, err := dryRun.Render(t.Context())
	assert.ErrorContains(t, err, "has had no answer")
}

func TestEachCallOfHelmGetsThePipes(t *testing.T) {
	pipe, err := pipeOf([]byte("from a pipe"))
	require.NoError(t, err)
	defer pipe.Close()
	dryRun := dryRunOf(t, `cat "${1#--set-file=a=}" -`, fmt.Sprintf("--set-file a=/dev/fd/%d -f /dev/stdin", pipe.Fd()))
	dryRun.Stdin = strings.NewReader(" and from standard input")
	dryRun.streams, err = dryRun.readStreams(t.Context())
	require.NoError(t, err)
	for range 2 {
		printed, _, err := dryRun.call(t.Context(), dryRun.streams.forHelm(dryRun.Arguments).only("--set-file")...)
		require.NoError(t, err)
		assert.Equal(t, "from a pipe and from standard input", string(printed))
	}
}

func TestAValueThatATemplateHasAlteredIsWithheldToo(t *testing.T) {
	for _, altered := range []string{"HUNTER22", "dTpodW50ZXIyMg==", "hunter%32%32", "hunt"} {
		dryRun := dryRunOf(t, strings.Replace(tooWeak, "hunter22", altered, 1), "--set password=hunter22")
		assert.Equal(t, scrubbed, failureOf(t, dryRun).Message)
	}
}
