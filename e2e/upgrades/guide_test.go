package upgrades

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

const shopChart = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, annotations: {note: MARK}}
spec:
  replicas: 1
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}, annotations: {note: MARK}}
    spec:
      containers:
      - name: app
        image: {{ .Values.image | default "example.com/api:1.0" }}
        command: [MARK]
        args: [--password=MARK]
        env: [{name: PASSWORD, value: MARK}]
        readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: Bearer MARK}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {file: "a = 1\npassword = MARK\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: api, labels: {version: "{{ .Release.Revision }}"}}, stringData: {password: MARK}}
`

// shop is the release of the guide, with a hotfix and an edit that has nothing to do with it.
func shop(t *testing.T, helm string) *story {
	s := release(t, helm)
	s.writeShop(secretWord)
	s.mustShell(`helm install shop ./chart -n shop --create-namespace
		kubectl -n shop set image deployment/api app=example.com/api:hotfix
		kubectl -n shop set env deployment/api DEBUG=1`)
	return s
}

func (s *story) writeShop(mark string) {
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, "templates", "all.yaml"), []byte(strings.ReplaceAll(shopChart, "MARK", mark)), 0o600))
}

// shell runs commands that say "-n shop" and "./chart" on the story's own.
func (s *story) shell(script string) testcluster.Result {
	helm, err := testcluster.Tool(s.helm)
	require.NoError(s, err)
	script = strings.NewReplacer("-n shop", "-n "+s.namespace, "./chart", s.dir).Replace(script)
	start := fmt.Sprintf("set -e; unset CI; export PATH=%s:$PATH HELM_CACHE_HOME=. HELM_CONFIG_HOME=. HELM_DATA_HOME=.\n", filepath.Dir(helm))
	result, _ := cluster.Dev.Shell(s.TempDir(), start+script)
	return result
}

func (s *story) mustShell(script string) string {
	result := s.shell(script)
	require.Zero(s, result.ExitCode, "%s\n%s%s", script, result.Stdout, result.Stderr)
	return result.Stdout
}

// fromGuide returns the first block in a language below a heading.
func fromGuide(t *testing.T, heading, language string) string {
	guide, err := os.ReadFile(testcluster.Root("docs", "guide.md"))
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)## " + heading + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(guide)
	require.NotNil(t, found, heading)
	return string(found[1])
}

// fakeGitHub has no earlier comment, and prints a new one.
const fakeGitHub = `PR=1; gh() { case "$*" in *comment.md*) cat comment.md; esac; }` + "\n"

// writeValues makes the file of the release's usual values, which no recipe may lose.
const writeValues = "echo 'team: shop' > values.yaml\n"

const gateOfShop = "fieldwatch helm upgrade shop ./chart -n shop --set image=example.com/api:2.0"

func TestTheRemediesWorkAsPrinted(t *testing.T) {
	for _, helm := range []string{"helm3", "helm"} {
		t.Run(helm, func(t *testing.T) {
			s := shop(t, helm)
			s.mustShell(`kubectl -n shop patch configmap api -p '{"data": {"file": null}}'`)
			said := s.shell(gateOfShop)
			require.Equal(t, 1, said.ExitCode, said.Stderr)
			_, ways, _ := strings.Cut(said.Stdout, "To go on")
			commands := regexp.MustCompile(`(?m)^    .*`).FindAllString(ways, -1)
			require.Len(t, commands, 5, said.Stdout)
			s.mustShell(strings.Join(commands, "\n"))
			assert.Regexp(t, `leaves .*DEBUG`, s.mustShell(gateOfShop))
			assert.Contains(t, s.mustShell("kubectl -n shop get deployment api -o yaml"), "api:hotfix", "it is only handed over")
			assert.Equal(t, 1, s.shell("fieldwatch preview -n shop --fail-on leaves").ExitCode)
		})
	}
}

func TestTheNightlyChecksRevertEndsItAndSaysThatPodsRestart(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		s.mustShell("fieldwatch revert -n shop --now --yes")
		const nightly = "fieldwatch preview -n shop --fail-on leaves"
		said := s.shell(nightly).Stdout
		assert.Contains(s, said, "The pods of Deployment "+s.namespace+"/api restart at once")
		assert.NotContains(s, said, "until the owner's run")
		reverts := regexp.MustCompile(`(?m)^    fieldwatch revert .*`).FindAllString(said, -1)
		s.mustShell(strings.Join(append(reverts, nightly), "\n"))
	})
}

func TestThePrintedRevertIsNeverHalfOfOne(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		s.mustShell(`fieldwatch revert -n shop --now --additions --yes`)
		const get, app = "kubectl -n shop get deployment api -o jsonpath='{.spec.template}'", "/spec/template/spec/containers/0"
		before := s.mustShell(get)
		for _, patch := range []string{
			`{op: replace, path: ` + app + `/env/0, value: {name: PASSWORD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}}`,
			`{op: replace, path: ` + app + `/image, value: other}, {op: remove, path: ` + app + `/env}`,
		} {
			s.mustShell("kubectl -n shop patch deployment api --type json -p '[" + patch + "]'")
			said := s.shell(gateOfShop).Stdout
			reverts := regexp.MustCompile(`(?m)^    fieldwatch revert .*`).FindAllString(said, -1)
			require.NotEmpty(s, reverts, said)
			s.mustShell(strings.Join(append(reverts, gateOfShop, "helm upgrade shop ./chart -n shop"), "\n"))
			assert.Equal(s, before, s.mustShell(get), patch)
		}
	})
}

func TestAValueOfTheWrongFormFails(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		s.mustShell(`fieldwatch revert -n shop --now --additions --yes`)
		said := s.shell(`sed -i.old 's/command: .*/resources: {limits: {memory: 1GB}}/' ./chart/templates/all.yaml; rm ./chart/templates/*.old
			` + gateOfShop)
		assert.Equal(s, 1, said.ExitCode, said.Stdout)
	})
}

func TestAHandOverIsConsent(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		s.mustShell("fieldwatch revert -n shop --additions --yes\n" + gateOfShop)
		assert.Equal(s, 1, s.shell("fieldwatch preview -n shop --exit-code").ExitCode)
		s.mustShell(strings.TrimPrefix(gateOfShop, "fieldwatch ") + "\nfieldwatch preview -n shop --fail-on leaves")
	})
}

func TestTheGuidesPipelineAndHotfix(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		pipeline := func(values string) testcluster.Result {
			return s.shell("echo '" + values + `' > values.yaml; ` + fakeGitHub + fromGuide(t, "Gate an upgrade", "sh"))
		}
		blocked := pipeline("")
		assert.Equal(s, 1, blocked.ExitCode, blocked.Stderr)
		assert.Regexp(s, "^## fieldwatch: (fails|undoes) ", blocked.Stdout)
		s.mustShell(writeValues + fromGuide(t, "Keep a hotfix", "sh"))
		assert.Contains(s, s.mustShell("helm get values shop -n shop"), "team: shop")
		assert.Zero(s, pipeline("image: example.com/api:2.0").ExitCode)
		s.mustShell(strings.TrimPrefix(gateOfShop, "fieldwatch "))
		assert.Contains(s, s.mustShell("kubectl -n shop get deployment api -o yaml"), "DEBUG")
	})
}

func TestTheGuidesMoveToServerSide(t *testing.T) {
	s := shop(t, "helm3")
	s.helm = "helm"
	s.mustShell(writeValues + fromGuide(t, "Move a release to server-side apply", "sh"))
	assert.Contains(t, s.mustShell("helm get values shop -n shop"), "team: shop")
	assert.Contains(t, s.mustShell(gateOfShop+" --all"), "method server-side")
}

func TestTheGuidesOlderName(t *testing.T) {
	const heading = "Retire an older manager name"
	s := release(t, "helm")
	apply := func(manager, more string) {
		require.NoError(t, cluster.Owner.Apply(manager, fmt.Sprintf(`# a module
{apiVersion: v1, kind: ConfigMap, data: {a: b%s},
  metadata: {name: module, namespace: default, labels: {operator.kyma-project.io/managed-by: kyma}}}`, more)))
	}
	apply(testcluster.OwnerManager, ", dropped: x")
	apply("operator.kyma-project.io/lifecycle-manager", "")
	policy := "cat > new-name.yaml <<'END'\n" + fromGuide(t, heading, "yaml") + "END\n"
	assert.Contains(t, s.mustShell(policy+fromGuide(t, heading, "sh")), testcluster.OwnerManager)
	apply("operator.kyma-project.io/lifecycle-manager", "")
	assert.NotRegexp(t, "dropped|applier", s.mustShell("kubectl -n default get configmap module -o yaml --show-managed-fields"))
}

func TestNoOutputHasFreeText(t *testing.T) {
	underEachHelm(t, func(s *story) {
		s = shop(s.T, s.helm)
		s.mustShell(strings.ReplaceAll(`kubectl -n shop set env deployment/api PASSWORD=MARK-live ADDED=MARK-live
			kubectl -n shop annotate deployment/api --overwrite note=MARK-live
			kubectl -n shop patch secret api -p '{"stringData": {"password": "MARK-live"}}'
			kubectl -n shop patch configmap api -p '{"data": {"file": "a = 2\npassword = MARK"}}'`, "MARK", secretWord))
		s.writeShop(secretWord + "-next")
		gate := gateOfShop + " --set password=" + secretWord
		if s.helm != "helm3" {
			gate += " --force-conflicts"
		}
		check := func(commands ...string) {
			for _, command := range commands {
				said := s.shell(command)
				assert.Contains(s, said.Stdout, s.namespace, "%s: %s", command, said.Stderr)
				assert.NotRegexp(s, secretWord+"|aHVudGVy", said.Stdout+said.Stderr, command)
			}
		}
		check(gate, gate+" --all", gate+" --diff", gate+" --diff -o json", gate+" -o markdown",
			"fieldwatch preview -n shop -o json",
			"fieldwatch plan -n shop -o json", "fieldwatch plan -n shop -o script")
		shown := s.shell(gate + " --all --diff --show-values").Stdout
		assert.Contains(s, shown, secretWord+"-next")
		assert.NotContains(s, shown, "aHVudGVy")
		assert.Regexp(s, `labels.version.*\n.*live  1\n`, shown)

		s.writeShop(`{{ fail (print "weak: " .Values.password) }}`)
		check(gate)
		check("fieldwatch revert -n shop --now --yes")
	})
}

func TestAServersMessageHasNoFreeText(t *testing.T) {
	s := release(t, "helm3")
	s.chart = []object{{kind: "Job", name: "job", version: 1}}
	s.writeChart()
	s.install()
	gate := "fieldwatch helm upgrade shop ./chart -n shop"
	assert.Contains(t, s.shell(gate+" --show-values").Stdout, secretWord)
	said := s.shell(gate).Stdout
	assert.Contains(t, said, "field is immutable")
	assert.NotContains(t, said, secretWord)
}

func TestKubectlBearsTheGateOut(t *testing.T) {
	s := release(t, "helm")
	s.mustShell("kubectl create namespace " + s.namespace)
	for i, step := range []struct{ edit, apply, gate, want string }{
		{want: "updates"},
		{want: "updates"},
		{edit: "scale deployment/api --replicas=3", want: "undoes"},
		{edit: "set image deployment/api app=hotfix", apply: "--server-side", gate: "--method server-side", want: "fails"},
		{want: "undoes"},
		{apply: "--server-side", gate: "--method server-side", want: "updates"},
		{apply: "--server-side", want: "updates"},
		{edit: "scale deploy/api --replicas=3", apply: "--server-side --force-conflicts", gate: "--method server-side-forced", want: "undoes"},
		{edit: "scale deployment/api --replicas=3", apply: "--server-side", want: "fails"},
	} {
		if step.edit != "" {
			s.mustShell("kubectl -n shop " + step.edit)
		}
		manifest := fmt.Sprintf("kubectl create deployment api --image=app:%d --dry-run=client -o yaml | ", i)
		said := s.shell(manifest + "fieldwatch preview -n shop --desired - --exit-code " + step.gate)
		assert.Regexp(t, "\n"+step.want+" .* kubectl ", said.Stdout, "%d: %s", i, said.Stderr)
		assert.Equal(t, step.want == "updates", said.ExitCode == 0, i)
		assert.Equal(t, step.want == "fails", s.shell(manifest+"kubectl -n shop apply -f - "+step.apply).ExitCode != 0, i)
	}
}

func TestARevertKeepsToTheContextsNamespace(t *testing.T) {
	s := shop(t, "helm")
	const revert = "fieldwatch revert deployment/api --now --yes"
	assert.Equal(t, 2, s.shell(revert).ExitCode)
	assert.Contains(t, s.mustShell("kubectl -n shop get deployment api -o yaml"), "api:hotfix")
	s.mustShell(`cp "$KUBECONFIG" config; export KUBECONFIG=config
		kubectl config set-context --current --namespace ` + s.namespace + "\n" + revert)
	assert.NotContains(t, s.mustShell("kubectl -n shop get deployment api -o yaml"), "api:hotfix")
}

func TestTheGuidesRollbackAndSkip(t *testing.T) {
	s := shop(t, "helm3")
	s.mustShell("helm upgrade shop ./chart -n shop --set image=example.com/api:2.0")
	assert.Regexp(t, `\n-.*api:2.0\n\+.*api:1.0\n`, s.mustShell(strings.Replace(fromGuide(t, "Preview a rollback", "sh"), "41", "1", 1)))

	s = release(t, "helm")
	s.namespace += "-skip"
	s.chart = []object{{kind: "Service", name: "app", version: 1}}
	s.writeChart()
	s.install()
	skipping := "touch values.yaml\n" + fromGuide(t, "Skip an upgrade that changes nothing", "sh")
	assert.Contains(t, s.mustShell(skipping), "has been upgraded")
	s.mustShell("kubectl -n shop label service app team=a")
	assert.NotContains(t, s.mustShell(skipping), "has been upgraded")
}
