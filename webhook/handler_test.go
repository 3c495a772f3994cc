package webhook

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/records/recordlog"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestBrokenReviewsAreAllowedCountedAndBlameNobody(t *testing.T) {
	review := foreignWrite(t, "borrowed-name")
	deep := strings.Repeat("[", 2_000_000) + strings.Repeat("]", 2_000_000)
	for name, body := range map[string]string{
		"managedFields is text":  strings.ReplaceAll(review, `"managedFields":[`, `"managedFields":"x","y":[`),
		"a field set is broken":  strings.ReplaceAll(review, `"f:data"`, `"data"`),
		"the object is a list":   strings.Replace(review, `"object":{`, `"object":[],"x":{`, 1),
		"the old object is null": strings.Replace(review, `"oldObject":{`, `"oldObject":null,"x":{`, 1),
		"the kind is missing":    strings.ReplaceAll(review, `{"kind":"ConfigMap",`, `{`),
		"cut off":                review[:len(review)-1],
		"very deep":              strings.Replace(review, `"a":"9"`, `"a":`+deep, 1),
		"very deep, UID last":    `{"request":{"object":` + deep + `,"uid":"1"}}`,
		"nothing but a UID":      `{"request":{"uid":"1"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.allow(body)
			assert.Equal(t, 1, f.errorCount(causeAnalysis))
			assert.Contains(t, f.stderr.String(), "Could not judge")
			assert.Empty(t, f.records())
		})
	}
}

func TestPanicsAreAllowedAndRateLimited(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Policies = func() *policies.Set { panic("hunter2") } })
	for range 50 {
		f.allow(foreignWrite(t, "set-image"))
	}
	assert.Equal(t, 50, f.errorCount(causePanic))
	assert.Zero(t, f.errorCount(causeOverloaded), "a panic gives its slot back")
	assert.Less(t, strings.Count(f.stderr.String(), "Could not judge"), 10)
	assert.NotContains(t, f.stderr.String(), "hunter2")
}

func TestOtherRequestsGetTheCause(t *testing.T) {
	f := newFixture(t)
	for _, body := range []string{"", "hello", "[]", "{}", `{"request":{"uid":7}}`} {
		response := f.post(strings.NewReader(body))
		assert.Equal(t, http.StatusBadRequest, response.Code)
		assert.Contains(t, response.Body.String(), "request.uid")
	}
	response := httptest.NewRecorder()
	f.ServeHTTP(response, httptest.NewRequest(http.MethodGet, auditPath, nil))
	assert.Equal(t, http.StatusMethodNotAllowed, response.Code)
	assert.Equal(t, 6, f.errorCount(causeBadRequest))
}

func padded(review string, size int) string {
	return review + strings.Repeat(" ", size-len(review))
}

func TestTheBodyLimit(t *testing.T) {
	f := newFixture(t)
	largest := padded(foreignWrite(t, "set-image"), maxBodyBytes)
	f.allow(largest)
	requireAllowed(t, f.post(io.MultiReader(strings.NewReader(largest))))

	unknownLength := f.post(io.MultiReader(strings.NewReader(largest + " ")))
	assert.Equal(t, http.StatusRequestEntityTooLarge, unknownLength.Code)

	request := httptest.NewRequest(http.MethodPost, auditPath, iotest.ErrReader(errors.New("the body was read")))
	request.ContentLength = maxBodyBytes + 1
	declared := httptest.NewRecorder()
	f.ServeHTTP(declared, request)
	assert.Equal(t, http.StatusRequestEntityTooLarge, declared.Code)
	assert.Contains(t, declared.Body.String(), "32 MiB")

	assert.Len(t, f.records(), 2)
	assert.True(t, f.largeBodies.TryAcquire(largeBodyBudget), "the budget is whole again")
}

func TestABodyOfUnknownLengthTakesOnlyWhatItNeeds(t *testing.T) {
	f, review := newFixture(t), foreignWrite(t, "set-image")
	require.True(t, f.largeBodies.TryAcquire(largeBodyBudget-1<<20))
	for _, size := range []int{1 << 20, 1<<20 + 1, 1 << 20} {
		requireAllowed(t, f.post(io.MultiReader(strings.NewReader(padded(review, size)))))
	}
	assert.Equal(t, 1, f.errorCount(causeOverloaded))
	assert.Len(t, f.records(), 2)
}

func TestShedWorkIsAllowedAndCounted(t *testing.T) {
	f, review := newFixture(t), foreignWrite(t, "set-image")
	require.True(t, f.largeBodies.TryAcquire(largeBodyBudget))
	f.allow(padded(review, 1<<20))
	f.allow(review) // A small one needs no budget.
	for range smallSlots {
		f.auditor.small <- struct{}{}
	}
	f.allow(review)
	assert.Equal(t, 2, f.errorCount(causeOverloaded))
	assert.Len(t, f.records(), 1)
}

func TestAnAnalysisGivesUpInsideTheAPIServersTimeout(t *testing.T) {
	f, response := newFixture(t), httptest.NewRecorder()
	f.ServeHTTP(response, httptest.NewRequest(http.MethodPost, auditPath+"?timeout=0s", strings.NewReader(foreignWrite(t, "set-image"))))
	requireAllowed(t, response)
	assert.Equal(t, 1, f.errorCount(causeDeadline))
	assert.Empty(t, f.records())
}

func TestUnreadablePoliciesShowInTheHeartbeatAndAMetric(t *testing.T) {
	var stdout testcluster.Output
	registry := prometheus.NewRegistry()
	f := newFixture(t, func(o *Options) {
		o.Metrics, o.Log = registry, &Log{
			Log: recordlog.New(&stdout, recordlog.Options{PoliciesError: func() error { return errors.New("forbidden") }}),
		}
	})
	f.stop()
	assert.Contains(t, stdout.String(), `"policiesUnreadable":true`)
	page, err := testutil.CollectAndFormat(registry, expfmt.TypeTextPlain, "fieldwatch_policies_unreadable")
	require.NoError(t, err)
	assert.Contains(t, string(page), "\nfieldwatch_policies_unreadable 1\n")
}

func TestWithoutUsersTheNameDecides(t *testing.T) {
	f := newFixture(t)
	f.policy.Spec.Owner.Users = nil
	for _, name := range []string{"borrowed-name", "owner-reapplies"} {
		for _, review := range loadStory(t, name).Reviews {
			f.allow(string(review))
		}
	}
	records := f.records()
	require.Len(t, records, 1, "only the owner's delete, which has no name")
	assert.Equal(t, analysis.UnknownUser, records[0].Reason)
	assert.Equal(t, analysis.Delete, records[0].Operation)
}

func TestRulesWithFields(t *testing.T) {
	f := newFixture(t)
	f.policy.Spec.Allow = []policies.Rule{{Users: []string{"dev@*"}, Fields: []string{".data"}}}
	for _, name := range []string{"secret-edit", "nameless-removal", "collection-delete"} {
		f.allow(foreignWrite(t, name))
	}
	var got []string
	for _, rec := range f.records() {
		line := fmt.Sprint(rec.Event, " ", rec.Reason, " ", rec.Overlap)
		for _, field := range rec.Fields {
			line += " " + field.Path
		}
		got = append(got, line)
	}
	assert.Equal(t, []string{
		"unexpected-write field-not-allowed none .metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
		"contested  taken .data.b",
		"unexpected-write field-not-allowed taken",
	}, got)
}

func TestWarningsAreShortAndNameFieldAndOwner(t *testing.T) {
	f := newFixture(t)
	set := policies.NewSet().With(policies.File{
		Policies: []*policies.FieldPolicy{f.policy},
		Bindings: []*policies.FieldPolicyBinding{{
			TypeMeta: f.policy.TypeMeta, ObjectMeta: f.policy.ObjectMeta,
			Spec: policies.FieldPolicyBindingSpec{PolicyName: "kyma", ValidationActions: []policies.Action{policies.Warn}},
		}},
	}, func(string) map[string]string { return nil })
	f.auditor.policies = func() *policies.Set { return set }
	const owner = "declarative.kyma-project.io/applier (kyma)"
	for name, want := range map[string]string{
		"set-image":         `fieldwatch: .spec.template.spec.containers[name="app"].image is managed by ` + owner,
		"add-env":           `fieldwatch: …ec.containers[name="app"].env[name="DEBUG"] is in an object of ` + owner,
		"secret-edit":       `fieldwatch: .data.password (+1) is managed by ` + owner,
		"collection-delete": `fieldwatch: this ConfigMap is managed by ` + owner,
	} {
		response := f.allow(foreignWrite(t, name))
		assert.Equal(t, []string{want}, response.Warnings)
		assert.LessOrEqual(t, len(want), maxWarningBytes)
		assert.Empty(t, response.AuditAnnotations)
	}
	assert.Empty(t, f.records(), "without Audit, nothing is logged")
}

func FuzzHandler(f *testing.F) {
	for _, name := range storyNames(f) {
		for _, review := range loadStory(f, name).Reviews[1:] {
			f.Add(string(review))
		}
	}
	preset := newFixture(f).policy
	preset.Spec.LogValues = true
	f.Fuzz(func(t *testing.T, body string) {
		fixture := newFixtureWith(t, preset)
		if response := fixture.post(strings.NewReader(body)); response.Code/100 != 4 {
			requireAllowed(t, response)
		}
		require.Zero(t, fixture.errorCount(causePanic), fixture.stderr.String())
		for _, rec := range fixture.records() { // It fails on a line that is not a record.
			require.Less(t, len(rec.Line()), 16_000)
		}
	})
}

func TestAUserUnderTheOwnersNameIsAnnouncedOnceAndNeverTrusted(t *testing.T) {
	var stdout, stderr testcluster.Output
	diagnostics := funcr.New(func(_, line string) { _, _ = io.WriteString(&stderr, line+"\n") }, funcr.Options{})
	f := newFixture(t, func(o *Options) {
		o.Log = &Log{Log: recordlog.New(&stdout, recordlog.Options{Diagnostics: diagnostics})}
	})
	f.policy.Spec.Owner.Users = nil
	reapply, err := os.ReadFile("testdata/benchmarks/reapply.json")
	require.NoError(t, err)
	for n := range 50 {
		f.allow(string(reapply))
		f.allow(strings.ReplaceAll(string(reapply), testcluster.OwnerUser, fmt.Sprint("borrower-", n)))
	}
	f.stop()
	assert.Equal(t, 1, strings.Count(stderr.String(), "--owner-user=kyma="+testcluster.OwnerUser))
	users := f.auditor.log.Totals().OwnerUsers
	assert.Len(t, users, 8)
	assert.Equal(t, record.OwnerUser{Policy: "kyma", User: testcluster.OwnerUser}, users[0])
	assert.Contains(t, stdout.String(), `"ownerUsers":[{"policy":"kyma","user":"`+testcluster.OwnerUser+`","trusted":false}],"reviews":1,`)
	assert.Empty(t, f.policy.Spec.Owner.Users)
}
