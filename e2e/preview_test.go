package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

var withReplicas = strings.Replace(shopDeployment, "\nspec:\n", "\nspec:\n  replicas: 2\n", 1)

func TestTheGateStopsAnUpgradeThatAnAutoscalerWouldFail(t *testing.T) {
	hooks := `---
{apiVersion: v1, kind: ConfigMap,
    metadata: {name: hook, annotations: {helm.sh/hook: pre-install}, labels: {app.kubernetes.io/managed-by: Helm}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: test, annotations: {helm.sh/hook: test}}}
`
	s := newShop(t, "helm", withReplicas+hooks)
	healthy := s.gate(cluster.Admin)
	assert.Zero(t, healthy.exitCode)
	assert.Equal(t, []preview.Component{{
		ComponentName: preview.ComponentName{Policy: "helm", Component: "shop", Namespace: s.namespace},
		Run:           "helm upgrade", Verdict: preview.Clean, Findings: preview.Findings{}, Counts: map[preview.Verdict]int{preview.Clean: 1},
	}}, healthy.Components)

	s.kubectl(`patch deploy app --subresource=scale --field-manager=kube-controller-manager --type=merge -p {"spec":{"replicas":5}}`)
	assert.Zero(t, fieldwatch(cluster.Admin, "", "scan", "--policy=helm", "-n", s.namespace, "--component=shop", "--exit-code").ExitCode)
	scaled := s.gate(cluster.Admin)
	assert.Equal(t, 1, scaled.exitCode)
	assert.Equal(t, []string{"fails Deployment/app | conflicts .spec.replicas kube-controller-manager"}, scaled.gists)
	assert.Equal(t, "5 2", fmt.Sprintf("%s %s", scaled.Objects[0].Fields[0].Live, scaled.Objects[0].Fields[0].Next))
	require.ErrorContains(t, s.upgrade(), "conflict")
}

func TestTheGateNamesAnEditedObjectThatTheManifestDrops(t *testing.T) {
	s := newShop(t, "helm", shopDeployment+shopSettings+strings.ReplaceAll(shopSettings, "settings", "plain"))
	s.kubectl(`patch cm settings -p {"data":{"extra":"1"}}`)
	s.write(shopDeployment + strings.ReplaceAll(shopSettings, "settings", "new"))
	assert.Equal(t, []string{
		"undoes ConfigMap/settings | removes | removes .data.extra kubectl-patch",
		"updates ConfigMap/new | updates",
		"updates ConfigMap/plain | updates",
	}, s.gate(cluster.Admin).gists)
	partial := previewAs(t, cluster.Admin, s.template(), "-n", s.namespace, "--desired", "-")
	assert.Contains(t, strings.Join(partial.Notes, " "), "others have edited ConfigMap "+s.namespace+"/settings")
}

func TestAPreviewShowsAHotfixThatAScanNoLongerDoes(t *testing.T) {
	s := newShop(t, "helm", shopDeployment+shopSettings)
	s.kubectl("set image deploy/app app=hotfix")
	s.kubectl("delete cm settings")
	s.revert()
	assert.Zero(t, fieldwatch(cluster.Admin, "", "scan", "--policy=helm", "-n", s.namespace, "--exit-code").ExitCode)
	want := []string{"undoes ConfigMap/settings | restores", "undoes Deployment/app | resets .image helm"}
	assert.Equal(t, want, s.preview().gists)
	s.write(strings.Replace(shopDeployment, "app:1", "app:2", 1) + shopSettings)
	assert.Equal(t, want, s.gate(cluster.Admin).gists, "the new manifest does not account for the hotfix either")
	require.NoError(t, s.upgrade())
	s.requireClean()
}

func TestAHotfixThatMovesIntoTheChartIsKept(t *testing.T) {
	s := newShop(t, "helm", shopDeployment)
	s.kubectl("set image deploy/app app=example.com/app:hotfix")
	s.write(strings.Replace(shopDeployment, "app:1", "app:hotfix", 1))
	assert.Empty(t, s.gate(cluster.Admin).gists)
	require.NoError(t, s.upgrade())
	assert.Equal(t, []string{"Deployment .image shared hand-over"}, s.plan())
	s.revert()
	s.requireClean()
}

func TestReleasesInConfigMapsAreFoundAndTheirValuesNeverShown(t *testing.T) {
	s := &shop{T: t, name: "shop", namespace: newNamespace(t), chart: t.TempDir(), tool: "helm"}
	s.write(shopSettings)
	_, err := cluster.Admin.Shell(s.chart,
		fmt.Sprintf("HELM_DRIVER=configmap %s install shop . -n %s --set password=users-password", tool(t, "helm"), s.namespace))
	require.NoError(t, err)
	s.kubectl(`patch cm settings -p {"data":{"level":"debug"}}`)
	assert.Equal(t, []string{"fails ConfigMap/settings | conflicts .data.level kubectl-patch"}, s.preview().gists)

	s.kubectl(`patch cm sh.helm.release.v1.shop.v1 -p {"data":{"release":"users-password"}}`)
	result := fieldwatch(cluster.Admin, "", "preview", "-n", s.namespace)
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stdout, "not base64 of gzip of JSON")
	assert.NotContains(t, result.Stdout+result.Stderr, "users-password")
	s.kubectl("delete cm sh.helm.release.v1.shop.v1")
}

func TestAManifestWithoutANamespaceTakesItsReleases(t *testing.T) {
	folder := t.TempDir()
	var shops []*shop
	for _, name := range []string{"first", "second"} {
		own := uniqueName(t)
		templates := shopSettings + strings.ReplaceAll(shopSettings, "settings", own)
		s := &shop{T: t, name: name, namespace: newNamespace(t), chart: t.TempDir(), tool: "helm"}
		s.write(templates)
		require.NoError(t, s.upgrade())
		require.NoError(t, os.WriteFile(filepath.Join(folder, own+".yaml"), []byte(templates), 0o600))
		shops = append(shops, s)
	}
	shops[1].kubectl(`patch cm settings -p {"data":{"level":"debug"}}`)
	plans, gists := planned(t, "", "--desired", folder)
	assert.Equal(t, []string{"ConfigMap .data.level overrides hand-over"}, gists)
	assert.Equal(t, shops[1].namespace, plans.Plans[0].Namespace)
	assert.Equal(t, 4, plans.Examined)

	plans, gists = planned(t, "", "--desired", folder, "-n", shops[0].namespace)
	assert.Empty(t, gists)
	assert.Equal(t, 2, plans.Examined, "-n narrows")

	result := fieldwatch(cluster.Admin, shopSettings, "plan", "--desired", "-")
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stderr, "names no namespace, and fits")

	result = fieldwatch(cluster.Admin, strings.ReplaceAll(shopSettings, "settings", "nowhere"), "plan", "--desired", "-")
	assert.Equal(t, 2, result.ExitCode)
	assert.Contains(t, result.Stdout, "that namespace is only a guess")
}

// userWith returns someone with a role in one namespace.
// No controller aggregates view and admin here, so this takes the roles that they are made of.
func userWith(t *testing.T, namespace string, roles ...string) *testcluster.User {
	name := uniqueName(t)
	user, err := cluster.AddUser(name)
	require.NoError(t, err)
	for _, role := range roles {
		kubectl(t, cluster.Admin, "-n %s create rolebinding %s-%s --clusterrole=system:aggregate-to-%[3]s --user=%[2]s", namespace, name, role)
	}
	eventually(t, "the roles have taken effect", func() bool {
		result, _ := user.Kubectl("", "-n", namespace, "auth", "can-i", "list", "deployments")
		return result.ExitCode == 0
	})
	return user
}

func TestAViewerGetsAVerdict(t *testing.T) {
	atomicWithDefaults := "        - {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}\n        resources: {limits: {cpu: 0.5}}\n"
	s := newShop(t, "helm", shopDeployment+atomicWithDefaults+shopSettings)
	viewer := userWith(t, s.namespace, "view")
	assert.Equal(t, 2, s.gate(viewer).exitCode, "nothing shows the state of the release as a whole")
	healthy := previewAs(t, viewer, s.template(), "-n", s.namespace, "--desired", "-")
	assert.Zero(t, healthy.exitCode)
	assert.Empty(t, healthy.gists)

	s.kubectl(`patch cm settings -p {"data":{"level":"debug"}}`)
	edited := s.gate(viewer)
	assert.Equal(t, 1, edited.exitCode)
	assert.Equal(t, []string{"fails ConfigMap/settings | conflicts .data.level kubectl-patch"}, edited.gists)
	assert.False(t, edited.Objects[0].Validated)
	text := fieldwatch(viewer, s.template(), "preview", "-n", s.namespace, "--desired", "-").Stdout
	assert.Contains(t, text, "No dry run was possible")
	assert.Contains(t, text, "Helm's record of the release could not be read")

	blind := previewAs(t, viewer, "", "-n", s.namespace)
	assert.Equal(t, 2, blind.exitCode)
	assert.Equal(t, []string{"unknown ConfigMap/settings | unknown .data.level kubectl-patch"}, blind.gists)
}

func TestANamespacesAdminNeedsNoFurtherFlag(t *testing.T) {
	install(t)
	s := newShop(t, "helm", shopSettings)
	admin := userWith(t, s.namespace, "admin", "edit", "view")
	s.kubectl(`patch cm settings -p {"data":{"level":"debug"}}`)
	want := map[string]string{"scan --policy=helm": "kubectl-patch", "preview": "conflicts", "plan": "hands it over"}
	for command, text := range want {
		result := fieldwatch(admin, "", append(strings.Fields(command), "-n", s.namespace)...)
		assert.Zero(t, result.ExitCode, result.Stderr)
		assert.Contains(t, result.Stdout, text)
		assert.Contains(t, result.Stdout, "You may not read the cluster's FieldPolicies")
	}
	_, err := admin.Kubectl("", "config", "set-context", "--current", "--namespace", s.namespace)
	require.NoError(t, err)
	assert.Contains(t, fieldwatch(admin, "", "preview").Stdout, "only "+s.namespace+", that of your context")
}

func TestTheCommandsUseTheInstalledPolicies(t *testing.T) {
	s := newShop(t, "helm", shopDeployment)
	s.kubectl(`patch deploy app --field-manager=mesh -p {"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy"}]}}}}`)
	require.Len(t, s.plan(), 1)

	release := install(t, `--set-json=policy.custom={"shop":{"extends":"helm","allow":[{"managers":["mesh"]}]}}`)
	assert.Empty(t, s.plan())
	assert.Contains(t, s.preview().Notes,
		"Policies: those of the webhook "+release.namespace+"/fieldwatch (kyma, shop), and the presets for objects that those do not manage.")
	assert.Len(t, s.plan("--policy=helm"), 1)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "scan", "-n", s.namespace).Stdout, "1 managed: 1 clean")
}

func TestFieldwatchsOwnReleaseIsClean(t *testing.T) {
	for _, mode := range []string{"cert-manager", "self-managed"} {
		t.Run(mode, func(t *testing.T) {
			release := install(t, "--set=certificates.mode="+mode)
			if mode == "cert-manager" {
				release.issue()
			}
			release.start()
			eventually(t, "the CA is injected", func() bool { return len(release.registration().Webhooks[0].ClientConfig.CABundle) > 0 })
			// The harness itself has pointed the Service at this machine.
			for _, gist := range previewAs(t, cluster.Admin, "", "--component=fieldwatch").gists {
				assert.Contains(t, gist, " Service/fieldwatch |")
			}
			result := fieldwatch(cluster.Admin, "", "scan", "--policy=helm", "--component=fieldwatch")
			assert.Contains(t, result.Stdout, "1 with unexpected managers")
			assert.NotRegexp(t, "Secret|Webhook", result.Stdout)
		})
	}
}

func TestAProgramMayFillItsChartsCertificateSecret(t *testing.T) {
	s := newShop(t, "helm", `
{apiVersion: v1, kind: Secret, metadata: {name: gatekeeper-webhook-server-cert}}
---
{apiVersion: v1, kind: Secret, metadata: {name: other}}`)
	for _, name := range []string{"gatekeeper-webhook-server-cert", "other"} {
		s.kubectl(`patch secret %s --field-manager=gatekeeper -p {"data":{"ca.crt":"Y2E=","tls.key":"Y2E="}}`, name)
	}
	assert.Equal(t, []string{"leaves Secret/other | leaves .data.ca.crt gatekeeper | leaves .data.tls.key gatekeeper"}, s.preview().gists)
}

func TestNothingJudgedIsUnknown(t *testing.T) {
	namespace := newNamespace(t)
	ownerApplies(t, configMap(namespace))
	result := fieldwatch(cluster.Admin, "", "preview", "-n", namespace, "--exit-code")
	assert.Equal(t, 2, result.ExitCode)
	assert.Regexp(t, "(?s)Nothing was judged.*No manifest was found for 1 .*--base", result.Stdout)
	assert.Contains(t, fieldwatch(cluster.Admin, "", "preview", "-n", namespace, "--component=typo").Stdout,
		"No managed object is of that --component")
}

func TestALastAppliedAnnotationCountsWhileTheOwnerHoldsIt(t *testing.T) {
	namespace := newNamespace(t)
	apply := func(manager, data string) {
		text := "{apiVersion: v1, kind: ConfigMap, " +
			"metadata: {name: app, annotations: {argocd.argoproj.io/tracking-id: 'shop:/ConfigMap:x/app'}}, data: " + data + "}"
		kubectlWith(t, cluster.Dev, text, "-n %s apply --field-manager=%s -f -", namespace, manager)
	}
	apply("argocd-controller", "{a: b}")
	kubectl(t, cluster.Dev, `-n %s patch cm app -p {"data":{"a":"c"}}`, namespace)
	assert.Equal(t, []string{"undoes ConfigMap/app | resets .data.a kubectl-patch"}, previewAs(t, cluster.Admin, "", "-n", namespace).gists)
	apply("kubectl-client-side-apply", "{a: c, d: e}")
	assert.Equal(t, preview.Unknown, previewAs(t, cluster.Admin, "", "-n", namespace).Objects[0].Verdict)
}

func TestAHoldOnAKeySentAsStringDataIsNoProofOfAnEdit(t *testing.T) {
	secret := func(namespace, password string) string {
		return managed("v1", "Secret", namespace, "stringData: {a: "+password+"}")
	}
	applies := func(body string) func(*testing.T, string) {
		return func(t *testing.T, namespace string) {
			require.NoError(t, cluster.Dev.Apply("ci", manifest("v1", "Secret", namespace, "app", nil, body)))
		}
	}
	patches := func(t *testing.T, namespace string) {
		kubectl(t, cluster.Dev, `-n %s patch secret app -p {"stringData":{"a":"hotfix"}}`, namespace)
	}
	for name, story := range map[string]struct {
		write            func(t *testing.T, namespace string)
		ownerAppliesNext bool
		want             string
	}{
		"a patch":                       {write: patches, want: "undoes Secret/app | resets .data.a kubectl-patch"},
		"an apply of the owner's value": {write: applies("data: {a: b2xk}"), want: "unknown Secret/app | sets .data.a ci"},
		"an apply of another value":     {write: applies("data: {a: aG90Zml4}"), want: "unknown Secret/app | sets .data.a ci"},
		"a patch that the owner has reset": {
			write: patches, ownerAppliesNext: true, want: "updates Secret/app | updates .data.a kubectl-patch",
		},
		"an apply that the owner has reset": {
			write: applies("data: {a: aG90Zml4}"), ownerAppliesNext: true, want: "updates Secret/app | updates .data.a ci",
		},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := newNamespace(t)
			ownerApplies(t, secret(namespace, "old"))
			story.write(t, namespace)
			if story.ownerAppliesNext {
				time.Sleep(time.Second) // An entry's time has whole seconds.
				ownerApplies(t, secret(namespace, "old"))
				require.Equal(t, "b2xk", kubectl(t, cluster.Admin, "-n %s get secret app -o jsonpath={.data.a}", namespace))
			}
			previews := previewAs(t, cluster.Admin, secret(namespace, "new"), "-n", namespace, "--desired", "-")
			assert.Equal(t, []string{story.want}, previews.gists)
		})
	}
}
