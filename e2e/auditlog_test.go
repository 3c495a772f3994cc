package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

func auditedUsers(t *testing.T, names ...string) (users []*testcluster.User) {
	for _, name := range names {
		user, err := cluster.AddUser(name, "system:masters", "audited")
		require.NoError(t, err)
		users = append(users, user)
	}
	return users
}

// awaitAudit waits for a last request to be logged, because the API server logs one after it has answered.
func awaitAudit(t *testing.T, user *testcluster.User) {
	name := uniqueName(t)
	_, _ = user.Client.CoreV1().ConfigMaps("default").Get(t.Context(), name, metav1.GetOptions{}) // It does not exist.
	eventually(t, "the audit log is current", func() bool {
		text, err := os.ReadFile(auditLog)
		return err == nil && strings.Contains(string(text), `\"`+name+`\" not found`)
	})
}

func TestAnAuditLogNamesTheUsersOfAScanAndAPreview(t *testing.T) {
	users, namespace := auditedUsers(t, "owner", "alice", "bob", "carol"), newNamespace(t)
	owner, alice, bob, carol := users[0], users[1], users[2], users[3]
	objects := deployment(namespace) + managed("v1", "Secret", namespace, "")
	require.NoError(t, owner.Apply(testcluster.OwnerManager, objects))
	kubectl(t, alice, "-n %s label deploy app a=1", namespace)
	kubectl(t, bob, "-n %s label deploy app b=1", namespace)
	kubectl(t, carol, "-n %s label deploy app c=1 --dry-run=server", namespace)
	kubectl(t, alice, "-n %s set image deploy app app=hotfix --as=on-call --as-group=system:masters", namespace)
	kubectl(t, bob, "-n %s scale deploy app --replicas=3", namespace)
	kubectl(t, carol, `-n %s patch secret app -p {"stringData":{"password":"hunter2"}}`, namespace)
	awaitAudit(t, owner)

	table := fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "--audit-log", auditLog)
	require.Zero(t, table.ExitCode, table.Stderr)
	t.Log("\n" + table.Stdout)
	assert.Regexp(t, `kubectl-label +bob( \(last\))?, alice +\.metadata\.labels\.a`, table.Stdout)
	assert.Regexp(t, `kubectl-set +alice as on-call +\.spec`, table.Stdout)
	assert.Regexp(t, `kubectl +bob; latest write 20\S+ +\.spec\.replicas`, table.Stdout)
	assert.Regexp(t, `kubectl-patch +carol +\.data\.password`, table.Stdout)

	records := fieldwatch(cluster.Admin, "", "scan", "-n", namespace, "--audit-log", auditLog, "-o", "json")
	saved := fieldwatch(cluster.Admin, kubectl(t, cluster.Admin, "-n %s get deploy,secret -o yaml --show-managed-fields", namespace),
		"scan", "-f", "-", "--audit-log", auditLog)
	assert.Contains(t, saved.Stdout, "alice as on-call")
	report := fieldwatch(cluster.Admin, records.Stdout, "report", "-", "--user", "bob").Stdout
	t.Log("\n" + report)
	assert.Contains(t, report, "held by kubectl, user bob (from the audit log)")
	assert.Contains(t, report, "It does not show which of them wrote this field.")
	assert.NotContains(t, report, "on-call")

	preview := fieldwatch(cluster.Admin, objects, "preview", "-n", namespace, "--desired", "-", "--audit-log", auditLog)
	t.Log("\n" + preview.Stdout)
	assert.Regexp(t, `held by kubectl-set\n +users alice as on-call; latest write 20`, preview.Stdout)
	for _, result := range []testcluster.Result{table, records, preview} {
		assert.NotRegexp(t, "hunter2|aHVudGVyMg", result.Stdout+result.Stderr)
	}
}

// auditedWrites plays several users, who share manager names, on a few ConfigMaps that are deleted and made anew.
type auditedWrites struct {
	*testing.T
	random    *rand.Rand
	namespace string
	users     []*testcluster.User
}

func (w *auditedWrites) create(name string) {
	manifest := manifest("v1", "ConfigMap", w.namespace, name, []string{kymaMarker}, "data: {a: '1'}")
	_, err := w.users[0].Client.CoreV1().ConfigMaps(w.namespace).Patch(w.Context(), name,
		types.ApplyPatchType, []byte(manifest), metav1.PatchOptions{FieldManager: testcluster.OwnerManager})
	require.NoError(w, err)
}

func (w *auditedWrites) play(step int, name string) {
	client := w.users[1+w.random.IntN(len(w.users)-1)].Client.CoreV1().ConfigMaps(w.namespace)
	managers := []string{"", "editor", "editor", "a b&c", fmt.Sprint("rare-", w.random.IntN(4))}
	options := metav1.PatchOptions{FieldManager: managers[w.random.IntN(len(managers))]}
	kind, patch := types.MergePatchType, fmt.Sprintf(`{"data":{"k%d":"%d"}}`, w.random.IntN(12), step)
	isRefused := false
	switch w.random.IntN(12) {
	case 0:
		require.NoError(w, client.Delete(w.Context(), name, metav1.DeleteOptions{}))
		w.create(name)
		return
	case 1, 2:
		options.DryRun = []string{metav1.DryRunAll}
	case 3:
		patch, isRefused = `{"data":{"no/key":"x"}}`, true
	case 4:
		patch = `{}`
	case 5, 6:
		kind, options.FieldManager, options.Force = types.ApplyPatchType, "editor", new(true)
		patch = `{"apiVersion":"v1","kind":"ConfigMap",` + patch[1:]
	}
	_, err := client.Patch(w.Context(), name, kind, []byte(patch), options)
	require.Equal(w, isRefused, err != nil, err)
}

func TestAnAuditLogNeverGivesASoleUserOtherThanTheWebhooks(t *testing.T) {
	const objects, steps = 40, 500
	log := serve(t, "--owner-user=owner")
	w := auditedWrites{
		T:         t,
		random:    rand.New(rand.NewPCG(23, 1)),
		namespace: newNamespace(t, optIn),
		users:     auditedUsers(t, "owner", "alice", "bob", "carol"),
	}
	for n := range objects {
		w.create(fmt.Sprint("c", n))
	}
	for step := range steps {
		w.play(step, fmt.Sprint("c", w.random.IntN(objects)))
	}
	awaitAudit(t, w.users[0])

	// A field's writer is the last user whom the webhook saw write it under that manager.
	type field struct{ uid, manager, path string }
	writers, everWrote := map[field]string{}, map[field][]string{}
	for _, r := range log.next(t) {
		for _, written := range r.Fields {
			if written.Change != analysis.Removed {
				writers[field{uid: r.UID, manager: r.Manager, path: written.Path}] = r.User
			}
		}
		entry := field{uid: r.UID, manager: r.Manager}
		everWrote[entry] = append(everWrote[entry], r.User)
	}
	sole, several := 0, 0
	records, _ := inventory(t, "", "-n", w.namespace, "cm", "--audit-log", auditLog)
	for _, r := range records {
		for _, entry := range r.Managers {
			require.True(t, entry.UsersComplete, "%s %s: %s", r.Name, entry.Name, entry.UsersGap)
			for _, held := range entry.Fields {
				assert.Contains(t, entry.Users, writers[field{uid: r.UID, manager: entry.Name, path: held.Path}],
					"%s %s %s", r.Name, entry.Name, held.Path)
			}
			if entry.LastUser != "" {
				assert.Contains(t, everWrote[field{uid: r.UID, manager: entry.Name}], entry.LastUser, "%s %s", r.Name, entry.Name)
			}
			assert.False(t, slices.ContainsFunc(entry.Writers, func(w record.AuditedWriter) bool { return w.User == "owner" }))
			if len(entry.Users) == 1 {
				sole++
			} else {
				several++
			}
		}
	}
	t.Logf("%d entries with one user, %d with several", sole, several)
	assert.Greater(t, sole, 40)
	assert.Greater(t, several, 10)
}
