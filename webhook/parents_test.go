package webhook

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
)

const (
	parentMetadata = `{"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadata","metadata":{"name":"app","namespace":"shop",
		"labels":{"operator.kyma-project.io/managed-by":"kyma"},
		"managedFields":[{"manager":"lifecycle-manager","operation":"Apply","fieldsV1":{"f:spec":{"f:replicas":{},"f:size":{}}}}]}}`
	widgetDefinition = `{"spec":{"names":{"kind":"Widget"},` +
		`"versions":[{"name":"v1","subresources":{"scale":{"specReplicasPath":".spec.size"}}},{"name":"v2"}]}}`
)

// parentsServer plays the API server, and counts the reads of the definition.
func parentsServer(t testing.TB) (configure func(*Options), definitionReads *atomic.Int64) {
	definitionReads = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasSuffix(r.URL.Path, "/widgets.example.com"):
			definitionReads.Add(1)
			_, _ = io.WriteString(w, widgetDefinition)
		case strings.Contains(r.URL.Path, "/statefulsets/"):
			<-r.Context().Done()
		case strings.Contains(r.URL.Path, "/deployments/"), strings.Contains(r.URL.Path, "/widgets/"):
			_, _ = io.WriteString(w, parentMetadata)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	return func(o *Options) { o.Cluster = &rest.Config{Host: server.URL, QPS: -1} }, definitionReads
}

// scaleReview takes the resource as group/version/plural.
func scaleReview(resource, from, to string) string {
	parts := strings.Split(resource, "/")
	scale := `{"kind":"Scale","metadata":{"name":"app","namespace":"shop"},"spec":{%s}}`
	return fmt.Sprintf(`{"request":{"uid":"1","operation":"UPDATE","subResource":"scale","userInfo":{"username":"dev"},
		"resource":{"group":%q,"version":%q,"resource":%q},"oldObject":`+scale+`,"object":`+scale+`}}`, parts[0], parts[1], parts[2], from, to)
}

func TestAScaleWriteIsJudgedAsItsParents(t *testing.T) {
	configure, definitionReads := parentsServer(t)
	f := newFixture(t, configure)
	f.policy.Spec.LogValues = true
	f.allow(scaleReview("apps/v1/deployments", `"replicas":2`, ""))
	f.allow(scaleReview("apps/v1/deployments", `"replicas":0`, ""))
	f.allow(scaleReview("example.com/v1/widgets", "", `"replicas":3`))
	var writers sync.WaitGroup
	for range 3 {
		writers.Go(func() { f.post(strings.NewReader(scaleReview("example.com/v1/widgets", "", `"replicas":3`))) })
	}
	writers.Wait()

	var got []string
	for _, r := range f.records() {
		got = append(got, fmt.Sprint(r.Kind, " ", r.Fields[0].Path, " ", r.Overlap, " ", *r.Fields[0].Old, " to ", *r.Fields[0].New))
	}
	const widget = "Widget .spec.size taken 0 to 3"
	assert.Equal(t, []string{"Deployment .spec.replicas taken 2 to 0", widget, widget, widget, widget}, got)
	assert.EqualValues(t, 1, definitionReads.Load())
}

func TestAFailedLookUpIsAllowedAndCounted(t *testing.T) {
	configure, _ := parentsServer(t)
	f := newFixture(t, configure)
	for _, resource := range []string{"apps/v1/statefulsets", "apps/v1/replicasets", "example.com/v2/widgets"} {
		f.allow(scaleReview(resource, "", `"replicas":1`))
	}
	assert.Equal(t, 3, f.errorCount(causeParentLookup))
	assert.Empty(t, f.records())
}

func TestTheScaleRouteKeepsToOptedInParents(t *testing.T) {
	for selector, want := range map[string]int{"operator.kyma-project.io/managed-by": 1, "other": 0} {
		configure, _ := parentsServer(t)
		parsed, err := labels.Parse(selector)
		require.NoError(t, err)
		f, response := newFixture(t, configure, func(o *Options) { o.ObjectSelector = parsed }), httptest.NewRecorder()
		f.ServeHTTP(response,
			httptest.NewRequest(http.MethodPost, auditPath+scaleSuffix, strings.NewReader(scaleReview("apps/v1/deployments", "", `"replicas":1`))))
		requireAllowed(t, response)
		assert.Len(t, f.records(), want, selector)
	}
}
