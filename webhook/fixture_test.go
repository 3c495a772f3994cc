package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

// fixture is a handler under the kyma preset, with its output at hand.
type fixture struct {
	*handler
	t              testing.TB
	policy         *policies.FieldPolicy
	stdout, stderr testcluster.Output
	// stop flushes the log.
	stop func()
}

func newFixture(t testing.TB, configure ...func(*Options)) *fixture {
	preset, err := policies.Load("kyma")
	require.NoError(t, err)
	preset[0].Spec.Owner.Users = []string{testcluster.OwnerUser}
	return newFixtureWith(t, preset[0], configure...)
}

func newFixtureWith(t testing.TB, policy *policies.FieldPolicy, configure ...func(*Options)) *fixture {
	f := &fixture{t: t, policy: policy}
	set := policies.NewSet(f.policy)
	options := Options{
		Certificate:    func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return nil, nil },
		Policies:       func() *policies.Set { return set },
		ObjectSelector: labels.Everything(),
		Log:            &Log{Log: recordlog.New(&f.stdout, recordlog.Options{})},
		Metrics:        prometheus.NewRegistry(),
		Diagnostics:    funcr.New(func(_, line string) { _, _ = io.WriteString(&f.stderr, line+"\n") }, funcr.Options{}),
	}
	for _, change := range configure {
		change(&options)
	}
	var err error
	f.handler, err = newHandler(options)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { options.Log.Run(ctx) })
	f.stop = func() { cancel(); running.Wait() }
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) post(body io.Reader) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	f.ServeHTTP(response, httptest.NewRequest(http.MethodPost, auditPath, body))
	return response
}

// allow posts a review and checks that it is allowed.
func (f *fixture) allow(body string) *admissionv1.AdmissionResponse {
	f.t.Helper()
	return requireAllowed(f.t, f.post(strings.NewReader(body)))
}

func requireAllowed(t testing.TB, response *httptest.ResponseRecorder) *admissionv1.AdmissionResponse {
	t.Helper()
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	var review admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &review))
	require.Equal(t, "AdmissionReview", review.Kind)
	require.True(t, review.Response.Allowed)
	require.NotEmpty(t, review.Response.UID)
	return review.Response
}

func (f *fixture) records() []record.Record {
	f.stop()
	records, err := testcluster.Records(f.stdout.String())
	require.NoError(f.t, err)
	return records
}

func (f *fixture) errorCount(c cause) int {
	return int(testutil.ToFloat64(f.metrics.errors.WithLabelValues(string(c))))
}

type story struct {
	Reviews []json.RawMessage
	// Want is compared key by key, so it cannot be a Record.
	Want []json.RawMessage
}

func storyNames(t testing.TB) []string {
	files, err := filepath.Glob("testdata/stories/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for i, file := range files {
		files[i] = strings.TrimSuffix(filepath.Base(file), ".json")
	}
	return files
}

func loadStory(t testing.TB, name string) story {
	text, err := os.ReadFile("testdata/stories/" + name + ".json")
	require.NoError(t, err)
	var s story
	require.NoError(t, json.Unmarshal(text, &s))
	return s
}

// foreignWrite returns a story's second review, which is the one of interest.
func foreignWrite(t testing.TB, name string) string {
	return string(loadStory(t, name).Reviews[1])
}

func valueAt(t testing.TB, text string, keys ...string) string {
	value, err := rawjson.Index(text)
	require.NoError(t, err)
	return value.Get(keys...).Str()
}
