package auditlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// The end-to-end tests read a real API server's log. These have the cases that it cannot be made to show.

var (
	created = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)
	api     = Target{
		GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"},
		Namespace: "shop",
		Name:      "api",
		UID:       "uid",
		Created:   created,
	}
	edited = EntryKey{Manager: "kubectl-edit", Operation: "Update", Time: created.Add(100 * time.Second)}
)

func at(second float64) string {
	return created.Add(time.Duration(second * float64(time.Second))).Format(time.RFC3339Nano)
}

// edit returns a line for a kubectl edit of the object. changes are pairs of texts to replace in it.
func edit(second float64, user string, changes ...string) string {
	line := fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"id","stage":"ResponseComplete",`+
		`"requestURI":"/apis/apps/v1/namespaces/shop/deployments/api?fieldManager=kubectl-edit","verb":"patch",`+
		`"user":{"username":%q},"userAgent":"kubectl/v1.34",`+
		`"objectRef":{"resource":"deployments","namespace":"shop","name":"api","apiGroup":"apps"},"responseStatus":{"code":200},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n", user, at(second), at(second+0.01))
	return strings.NewReplacer(changes...).Replace(line)
}

func create(second float64) string {
	return edit(second, "owner", "kubectl-edit", "helm", `"code":200`, `"code":201`)
}

// gist has the users, the last one, and the gap.
func gist(log string, object Target, entry EntryKey) string {
	var search Search
	answer := search.Ask(object, entry)
	search.Run([]string{"-"}, strings.NewReader(log))
	return strings.TrimSpace(fmt.Sprint(answer.Users, " ", answer.LastUser, " ", answer.UsersGap))
}

func TestOnlyStoredWritesToThisEntryCount(t *testing.T) {
	for name, other := range map[string]string{
		"a dry run":                  edit(50, "mallory", "?field", "?dryRun=All&field"),
		"a refusal":                  edit(50, "mallory", "200", "403"),
		"a read":                     edit(50, "mallory", "patch", "get"),
		"a delete":                   edit(50, "mallory", "patch", "delete"),
		"another stage":              edit(50, "mallory", "ResponseComplete", "RequestReceived"),
		"another manager":            edit(50, "mallory", "=kubectl-edit", "=kubectl-set"),
		"the user agent's manager":   edit(50, "mallory", "?fieldManager=kubectl-edit", ""),
		"an apply of that name":      edit(50, "mallory", "?field", "?force=false&field"),
		"a subresource":              edit(50, "mallory", `"name"`, `"subresource":"status","name"`),
		"another kind":               edit(50, "mallory", `"deployments"`, `"deploymentconfigs"`),
		"another group":              edit(50, "mallory", `"apps"`, `"example.com"`),
		"another namespace":          edit(50, "mallory", `"shop"`, `"blog"`),
		"another UID":                edit(50, "mallory", `"name"`, `"uid":"other","name"`),
		"an earlier object":          edit(-5, "mallory"),
		"one of the same second":     create(0.1) + edit(0.2, "mallory"),
		"a later write of no effect": edit(101, "mallory"),
		"an event in a body": edit(50, "x", `"patch"`, `"get"`, `"verb"`,
			`"requestObject":`+strings.TrimSpace(edit(50, "mallory"))+`,"verb"`),
		"an event in a body's text": edit(50, "x", `"patch"`, `"get"`, `"verb"`, fmt.Sprintf(`"requestObject":%q,"verb"`, edit(50, "mallory"))),
	} {
		for _, prefix := range []string{"", `{"log":`} {
			assert.Equal(t, "[alice] alice", gist(edit(100.5, "alice")+prefix+other+create(0.5), api, edited), name)
		}
	}
}

func TestAnEarlierObjectsWriteDoesNotCountWhereNoCreateIsLogged(t *testing.T) {
	assert.Equal(t, "[alice] alice", gist(edit(-5, "mallory")+edit(100, "alice"), api, edited))
}

func TestAWriteOnTheLineOfAReadCounts(t *testing.T) {
	read := strings.TrimSpace(edit(1, "x", "patch", "get"))
	assert.Equal(t, "[alice] alice", gist(create(0)+read+edit(100, "alice"), api, edited))
}

func TestAnEventInsideOneThatIsTooLargeIsNone(t *testing.T) {
	body := `"requestObject":{"a":` + strings.TrimSpace(edit(50, "mallory")) + `,"b":[` + strings.Repeat(`"filler",`,
		600_000) + strings.TrimSpace(edit(51, "mallory")) + `]},"verb"`
	assert.Equal(t, "[alice] alice damaged", gist(create(0)+edit(50, "x", `"verb"`, body)+edit(100, "alice"), api, edited))
}

func TestItSaysWhyUsersMayBeMissing(t *testing.T) {
	read := func(second float64) string { return edit(second, "x", "patch", "get") }
	for want, log := range map[string]string{
		"[alice bob] bob":           create(0) + edit(50, "alice") + edit(100, "bob") + edit(100, "bob"),
		"[alice bob]":               create(0) + edit(100.1, "alice") + edit(100.9, "bob"),
		"[bob] bob starts-too-late": edit(100, "bob"),
		"[alice]  ends-too-early":   create(0) + edit(50, "alice"),
		"[alice]  write-missing":    read(-9) + edit(50, "alice") + read(200),
		"[]  no-writes":             read(-9) + read(200),
		"[bob] bob damaged":         create(0) + edit(50, "alice")[:200] + "\n" + edit(100, "bob"),
	} {
		assert.Equal(t, want, gist(log, api, edited))
	}
	generated := api
	generated.HasGeneratedName = true
	assert.Equal(t, "[bob] bob generated-name", gist(read(-9)+edit(100, "bob"), generated, edited))
}

func TestAnApplyAndAScaleCountAfterTheEntrysTime(t *testing.T) {
	applied := EntryKey{Manager: "kubectl-edit", Operation: "Apply", Time: edited.Time}
	assert.Equal(t, "[alice bob] alice", gist(create(0)+edit(100, "alice")+edit(200, "bob"), api, applied))
	assert.Equal(t, "[alice] alice write-missing",
		gist(create(0)+edit(100, "alice")+create(150)+edit(200, "bob"), api, applied), "the scan is of an older copy")

	scale := edit(200, "bob", "?fieldManager=kubectl-edit", "", `"name"`, `"subresource":"scale","name"`)
	assert.Equal(t, "[bob]", gist(create(0)+scale, api, EntryKey{Manager: "kubectl", Operation: "Update", Subresource: "scale"}))
}

func TestBothPartiesAreNamed(t *testing.T) {
	var search Search
	answer := search.Ask(api, edited)
	log := create(0) + edit(50, "admin", `"admin"}`, `"admin","extra":{"sessionName":["alice"]}}`) + edit(100,
		"bob", `"userAgent"`, `"impersonatedUser":{"username":"ci"},"userAgent"`)
	search.Run([]string{"-"}, strings.NewReader(log))
	assert.Equal(t, []string{"admin", "ci"}, answer.Users)
	assert.Equal(t, "bob as ci (last), admin (session alice)", answer.UsersText())
}

// exports wrap the lines of a log.
func exports(t testing.TB, log string) map[string]string {
	each := func(wrap func(line string) string) (wrapped []string) {
		for line := range strings.Lines(log) {
			wrapped = append(wrapped, wrap(strings.TrimSpace(line)))
		}
		return wrapped
	}
	lines := func(format string) string {
		return strings.Join(each(func(line string) string { return fmt.Sprintf(format, line) }), "\n")
	}
	document := func(format string, items []string) string {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, fmt.Appendf(nil, format, strings.Join(items, ",")), "", "  "))
		return indented.String()
	}
	quoted := func(format string) []string {
		return each(func(line string) string { return fmt.Sprintf(format, line) })
	}
	columns := each(func(line string) string {
		var keys map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &keys))
		const row = `{"AuditId":"id","ObjectRef":%q,"RequestReceivedTime":%s,"RequestUri":%s,"ResponseStatus":%q,` +
			`"Stage":%s,"StageReceivedTime":%s,"User":%q,"Verb":%s}`
		return fmt.Sprintf(row, keys["objectRef"], keys["requestReceivedTimestamp"], keys["requestURI"], keys["responseStatus"],
			keys["stage"], keys["stageTimestamp"], keys["user"], keys["verb"])
	})
	return map[string]string{
		"a prefix":       lines("master-0 2026-03-01T08:00:00Z %s\r"),
		"no line breaks": strings.ReplaceAll(log, "\n", "") + "\n",
		"other times":    strings.ReplaceAll(log, "01T08", "01 08"),
		"doubles":        strings.NewReplacer(":200", ":200.0", ":201", ":201.0").Replace(log),
		"an EventList": document(`{"kind":"EventList","items":[%s]}`,
			each(func(line string) string { return strings.Replace(line, `"kind":"Event",`, "", 1) })),
		"CloudWatch":       document(`{"events":[%s]}`, quoted(`{"logStreamName":"kube-apiserver-audit","message":%q}`)),
		"Logs Insights":    document(`{"results":[%s]}`, quoted(`[{"field":"auditID","value":"id"},{"field":"@message","value":%q}]`)),
		"Azure's storage":  lines(`{"category":"kube-audit","properties":{"log":%q}}`),
		"AzureDiagnostics": document(`[%s]`, quoted(`{"log_s":%q}`)),
		"AKSAudit":         document(`[%s]`, columns),
	}
}

func TestEveryExportGivesTheSameUsers(t *testing.T) {
	for name, export := range exports(t, create(0)+edit(50, "alice")+edit(60, "mallory", "200", "409")+edit(100, "bob")) {
		assert.Equal(t, "[alice bob] bob", gist(export, api, edited), name)
	}
}

func TestOnGKEOnlyALoneWriteAtTheEntrysTimeNamesAUser(t *testing.T) {
	const entry = `{"labels":{},"protoPayload":{"authenticationInfo":{"principalEmail":%q},` +
		`"methodName":"io.k8s.apps.v1.deployments.patch","requestMetadata":{"callerSuppliedUserAgent":"kubectl/v1"},` +
		`"resourceName":"apps/v1/namespaces/shop/deployments/api","serviceName":"k8s.io","status":{}},"timestamp":%q}` + "\n"
	gke := func(second float64, user string, changes ...string) string {
		return strings.NewReplacer(changes...).Replace(fmt.Sprintf(entry, user, at(second)))
	}
	others := gke(-9, "x") + gke(50, "earlier") + gke(100, "refused", `"status":{}`, `"status":{"code":7}`) +
		gke(100, "dry", `"labels":{}`, `"labels":{"command.gke.io/dryRun":"All"}`) + gke(100, "controller", `api"`, `api/status"`)
	assert.Equal(t, "[alice] alice no-managers", gist(others+gke(100.5, "alice"), api, edited))
	assert.Equal(t, "[]  no-managers", gist(others+gke(100.5, "alice")+gke(100.7, "owner"), api, edited))

	namespace := Target{GroupKind: schema.GroupKind{Kind: "Namespace"}, Name: "shop", Created: created}
	for _, name := range []string{"core/v1/namespaces/shop", "core/v1/namespaces/shop/namespaces/shop"} {
		assert.Equal(t, "[alice] alice no-managers", gist(gke(100, "alice", "apps/v1/namespaces/shop/deployments/api", name), namespace, edited))
	}
}

func FuzzSearch(f *testing.F) {
	for _, export := range exports(f, create(0)+edit(100, "bob")) {
		f.Add(export)
	}
	f.Add(`{"protoPayload":{"methodName":"a.create","resourceName":"a/b/namespaces/c/d"},"timestamp":"2026-03-01T08:00:00Z"}`)
	f.Fuzz(func(t *testing.T, log string) {
		var search Search
		answer := search.Ask(api, edited)
		search.Run([]string{"-"}, strings.NewReader(log))
		require.True(t, answer.LastUser == "" || slices.Contains(answer.Users, answer.LastUser))
		require.Equal(t, answer.UsersComplete, answer.UsersGap == record.UsersGap(""))
		require.False(t, answer.UsersComplete && len(answer.Users) == 0)
	})
}

// BenchmarkRead has a space in its last log, which keeps the lines from decodeLine.
func BenchmarkRead(b *testing.B) {
	lines := map[string]string{
		"reads":  edit(1, "alice", "patch", "get"),
		"writes": edit(1, "alice"),
		"walked": edit(1, "alice", `{"kind"`, `{ "kind"`),
	}
	for name, line := range lines {
		b.Run(name, func(b *testing.B) {
			log := strings.Repeat(line, 1000)
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				gist(log, api, edited)
			}
		})
	}
}
