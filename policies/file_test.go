package policies

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const header = "apiVersion: fieldwatch.dev/v1alpha1\nkind: FieldPolicy\nmetadata: {name: team}\n"

const minimal = header + `spec:
  managed: {labels: [team=a]}
  owner: {managers: [opérateur]}
`

func TestReadTakesFilesAsPeopleSaveThem(t *testing.T) {
	want, err := Read(strings.NewReader(minimal))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)
	require.NoError(t, err)
	asJSON, err := yaml.YAMLToJSON([]byte(minimal))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(minimal, "\n", "\r\n"),
		"UTF-8 with BOM":  "\ufeff" + minimal,
		"UTF-16":          utf16,
		"empty documents": "# ours\n---\n" + minimal + "---\n",
		"JSON":            string(asJSON),
		"a List":          `{"kind":"List","items":[` + string(asJSON) + `]}`,
	} {
		got, err := Read(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestReadLosesNoDocument(t *testing.T) {
	for name, text := range map[string]string{
		"bare CRs":      strings.ReplaceAll(minimal+"---\n"+minimal, "\n", "\r"),
		"an end marker": minimal + "...\n" + minimal,
	} {
		file, err := Read(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Len(t, file.Policies, 2, name)
	}
}

func TestReadListsEveryFaultWithItsPath(t *testing.T) {
	_, err := Read(strings.NewReader(header + `spec:
  managed: {labels: ["bad key=x"], heldByOwner: "yes"}
  owner: {manager: [x]}
  allow:
  - {}
  - {kinds: [apps/v1], fields: [spec], users: one}
  - {managers: [""]}
  component: {annotations: [kudo.dev/last-applied-configuration]}
`))
	require.Error(t, err)
	var paths []string
	for line := range strings.Lines(err.Error()) {
		path, _, _ := strings.Cut(line, ":")
		paths = append(paths, path)
	}
	assert.ElementsMatch(t, []string{
		"spec.managed.labels[0]", "spec.managed.heldByOwner", "spec.owner.manager", "spec.owner.managers", "spec.allow[0]",
		"spec.allow[1].kinds[0]", "spec.allow[1].fields[0]", "spec.allow[1].users", "spec.allow[2].managers[0]", "spec.component.annotations[0]",
	}, paths, err)
}

func TestReadNamesTheCause(t *testing.T) {
	binding := strings.Replace(header, "FieldPolicy", "FieldPolicyBinding", 1)
	for text, want := range map[string]string{
		"":                                   "holds no FieldPolicy",
		"- a\n":                              "not a YAML map",
		minimal + "spec: {}\n":               `key "spec" already set`,
		minimal + "---\nkind: ConfigMap\n":   `document 2: kind: Unsupported value: "ConfigMap"`,
		minimal + "  \"\\e[2J\": 1\n":        `spec.\u001b[2J: Forbidden: unknown key`,
		minimal + strings.Repeat("#", 1<<20): "limit of 1 MiB",
		minimal + "a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a,", 400) + "]": "aliases repeat more than",
		binding + "spec: {policyName: a, validationActions: [Deny]}": `spec.validationActions[0]: ` +
			`Unsupported value: "Deny"`,
	} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(minimal))
	binding := strings.Replace(header, "FieldPolicy", "FieldPolicyBinding", 1)
	f.Add([]byte(binding + "spec: {policyName: a, matchResources: {objectSelector: {matchLabels: {a: b}}}}"))
	for _, name := range Presets() {
		preset, err := presetFiles.ReadFile("presets/" + name + ".yaml")
		require.NoError(f, err)
		f.Add(preset)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := Read(bytes.NewReader(text))
		if err != nil {
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		for _, policy := range file.Policies {
			require.Empty(t, policy.Validate())
		}
		require.NotNil(t, NewSet().With(file, nil))
	})
}
