package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

const (
	first  = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
	second = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`
	asYAML = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
)

func read(text string) (objects []string, err error) {
	err = Read(strings.NewReader(text), func(object rawjson.Value) { objects = append(objects, object.Text) })
	return objects, err
}

var forms = map[string]string{
	"a List":                `{"items":[` + first + `,` + second + `],"kind":"List"}`,
	"a bare list":           "\ufeff[\r\n  " + strings.ReplaceAll(first, "{", "{\r\n  ") + ",\n" + second + "\n]\n",
	"the API's own list":    `{"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}],"apiVersion":"v1","kind":"PodList"}`,
	"a stream":              first + second + `{"kind":"List","items":null}[]`,
	"JSON between ---":      first + "\n---\n" + second + "\n",
	"YAML":                  "# ours\n---\n" + asYAML + "---\n---\n{apiVersion: v1, kind: Pod, metadata: {name: b}}\n",
	"YAML with end markers": asYAML + "...\n{apiVersion: v1, kind: Pod, metadata: {name: b}}\n...\n",
	"YAML with bare CRs":    strings.ReplaceAll("# ours\n---\n"+asYAML+"---\n{apiVersion: v1, kind: Pod, metadata: {name: b}}\n", "\n", "\r"),
	"a bare YAML list":      "- {apiVersion: &v v1, kind: Pod, metadata: {name: a}}\n- {apiVersion: *v, kind: Pod, metadata: {name: b}}\n",
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	for name, text := range forms {
		objects, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, []string{first, second}, objects, name)
	}
}

func TestARefusalNamesTheFaultAndItsPlaceAndQuotesNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "holds no Kubernetes objects",
		asYAML + asYAML:                     "run together",
		"data: {password: hunter2}":         "document 1: has no kind",
		"kind: Secret\ndata: *hunter2":      "document 1 cannot be decoded",
		asYAML + "---\na: 1\nb: c: hunter2": "syntax error at line 2 of document 2",
		asYAML + "--- hunter2":              "text follows the --- after document 1",
		`{"kind":"Secret","data":"hunter2"`: "syntax error at byte 33",
		"NAME  DATA\nhunter2  1\n":          "not the YAML or JSON",
		"[" + first + `,"hunter2"]`:         "document 1, item 2: is not a map",
		"[" + first + `,{"kind":"Secret"}]`: "document 1, item 2: the Secret has no metadata.name",

		"kind: Secret\nmetadata: {name: a, labels: hunter2}": "document 1: Secret a: metadata.labels must be a map",
		"kind: Secret\nmetadata: {name: a, annotations: {port: 80}}": `Secret a: metadata.annotations["port"] is a number, ` +
			"and must be a string",
		"kind: Secret\nmetadata: {name: a, managedFields: [{time: hunter2}]}":  "metadata.managedFields[0].time is not a time",
		asYAML + "data: " + strings.Repeat("hunter2", maxDocumentBytes/7+1000): "limit of 8 MiB; save it as JSON",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want, "%.100s", text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAliasesAreBoundedForTheWholeFile(t *testing.T) {
	repeating := func(times int) string {
		return asYAML + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", times) + "]\n---\n"
	}
	_, err := read(repeating(30))
	require.NoError(t, err)
	for _, text := range []string{repeating(400), repeating(30) + repeating(30), "a: &a [*a]"} {
		_, err := read(text)
		assert.ErrorIs(t, err, errAliases)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = Read(strings.NewReader(text), func(object rawjson.Value) {
			require.NotEmpty(t, object.Get("kind").Str())
			require.False(t, object.Get("metadata", "name").IsNil())
		})
	})
}
