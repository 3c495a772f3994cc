package helm

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
)

var (
	// valueFlags give values, and credentialFlags anything else that may be a credential.
	valueFlags      = []string{"--set", "--set-string", "--set-literal", "--set-json"}
	credentialFlags = []string{"--password", "--kube-token", "--post-renderer-args", "--description"}
	// harmlessValue is a switch, a count or an image.
	harmlessValue = regexp.MustCompile(`^([\w.-]+=(true|false)|([\w.-]+\.)?(image|tag|repository|replicas|replicaCount)=[\w./:-]+)$`)
	urlWithUser   = regexp.MustCompile(`://[^/]*@|://.*\?`)
)

// privateWords are the values of the arguments that may have a credential in them.
func (a *Arguments) privateWords() (words []string) {
	for _, o := range a.options {
		switch {
		case slices.Contains(valueFlags, o.name):
			words = append(words, slices.DeleteFunc(strings.Split(o.value, ","), harmlessValue.MatchString)...)
		case slices.Contains(credentialFlags, o.name), urlWithUser.MatchString(o.value):
			words = append(words, o.value)
		}
	}
	return words
}

// MayBeRepeated reports whether the arguments may be printed, and would then do the same.
func (d DryRun) MayBeRepeated() bool {
	isPrivate := len(d.Arguments.privateWords()) > 0 && !d.ShowsValues
	return !isPrivate && !d.Arguments.ReadsStdin() && !slices.ContainsFunc(d.Arguments.valueFiles(), isPiped)
}

var (
	callsLookup = regexp.MustCompile(`(?s)\{\{(?:[^}]|\}[^}])*\blookup\s+["$.(]`)
	readsFiles  = regexp.MustCompile(`\.Files\b`)
)

// quotableTexts are those that Helm's message may quote, and that must not be shown. They are not all if any source could not be read.
func (d DryRun) quotableTexts(ctx context.Context) (texts freetext.Texts, areAll bool) {
	chart, chartErr := d.chart()
	stored, storedErr := d.storedValues(ctx)
	if chartErr != nil || storedErr != nil || chart.anyTemplateHas(callsLookup) {
		return texts, false
	}
	texts.AddAll(stored)
	for _, word := range d.Arguments.privateWords() {
		addArgument(&texts, word)
	}
	for _, path := range d.Arguments.valueFiles() {
		content := d.streams.content(path)
		addFile(&texts, content)
		if !slices.Contains(d.Arguments.Items("--values"), path) {
			texts.AddAll(string(content))
		}
	}
	hasFilesRead := chart.anyTemplateHas(readsFiles)
	for name, content := range chart {
		isCodeOrProse := templatesFolder.MatchString(name) || crdsFolder.MatchString(name) || aboutChart.MatchString(name)
		if strings.HasSuffix(name, "/values.yaml") || (hasFilesRead && !isCodeOrProse) {
			addFile(&texts, content)
		}
	}
	isFetched := slices.ContainsFunc(d.Arguments.valueFiles(), func(path string) bool { return strings.Contains(path, "://") })
	hasLookup := slices.ContainsFunc(texts.Free, callsLookup.MatchString) // A template may pass a value to tpl.
	areRead := !isFetched && len(d.Arguments.Values("--post-renderer")) == 0
	texts.Public = append(texts.Public, d.Arguments.Release(), d.Namespace)
	return texts, !hasLookup && (areRead || d.ShowsValues)
}

var aboutChart = regexp.MustCompile(`/(Chart\.(yaml|lock)|values\.schema\.json|README\.md|LICENSE|\.helmignore)$`)

// storedValues are none if Helm cannot read them either.
func (d DryRun) storedValues(ctx context.Context) (map[string]any, error) {
	client, err := d.Connect()
	if err != nil {
		return nil, err
	}
	release, err := NewDriversReleases(client).Open(ctx, types.NamespacedName{Namespace: d.Namespace, Name: d.Arguments.Release()})
	if IsUnavailable(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	stored, err := readStored[inputs](ctx, release, release.current)
	return stored.Config, err
}

// setSyntax is what Helm takes out of the value of a --set.
var setSyntax = strings.NewReplacer("{", " ", "}", " ", `\`, "")

func addArgument(texts *freetext.Texts, word string) {
	key, value, isPair := strings.Cut(word, "=")
	texts.Free = append(texts.Free, word, value, strings.TrimSpace(setSyntax.Replace(cmp.Or(value, word))))
	if isPair {
		texts.Public = append(texts.Public, key)
	}
	var decoded any
	if json.Unmarshal([]byte(value), &decoded) == nil {
		texts.AddAll(decoded)
	}
}

// addFile takes a file that is not YAML for one text.
func addFile(texts *freetext.Texts, content []byte) {
	for document, err := range manifest.Documents(bytes.NewReader(content)) {
		var values any
		if err != nil || yaml.Unmarshal(document, &values) != nil {
			texts.AddAll(string(content))
			return
		}
		texts.AddAll(values)
	}
}
