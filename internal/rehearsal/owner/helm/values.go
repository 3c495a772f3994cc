package helm

import (
	"context"
	"encoding/base64"
	"os"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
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
	return !isPrivate && d.Stdin == nil
}

// privateTexts are those that Helm's message may quote and that must not be shown: the user's values, those that the release
// has stored, and the data of the namespace's Secrets, which a template may look up.
func (d DryRun) privateTexts(ctx context.Context, client *cluster.Client) freetext.Texts {
	texts := freetext.Texts{Public: []string{d.Arguments.Release(), d.Namespace}}
	if !d.ShowsValues {
		d.addUsersTexts(&texts)
	}
	// Helm makes the same request before it renders anything, so after a failure of this one it has nothing to quote.
	all, _ := cluster.ListOnce[corev1.Secret](ctx, client, schema.GroupKind{Kind: "Secret"}, d.Namespace)
	for _, listed := range all {
		switch secret := &listed.Content; {
		case secret.Labels["owner"] != "helm":
			for _, value := range secret.Data {
				texts.Free = append(texts.Free, string(value), base64.StdEncoding.EncodeToString(value))
			}
		case secret.Labels["name"] == d.Arguments.Release() && !d.ShowsValues:
			stored, _ := unpack[storedValues](string(secret.Data["release"])) // Nor can Helm read a damaged one.
			texts.AddAll(stored.Config)
		}
	}
	return texts
}

type storedValues struct {
	Config any `json:"config"`
}

// addUsersTexts adds those in the arguments, and in the files of values that are on this machine.
func (d DryRun) addUsersTexts(texts *freetext.Texts) {
	for _, word := range d.Arguments.privateWords() {
		key, value, isPair := strings.Cut(word, "=")
		if texts.Free = append(texts.Free, word, value); isPair {
			texts.Public = append(texts.Public, key)
		}
	}
	files := [][]byte{d.Stdin}
	for _, path := range d.Arguments.Items("--values") {
		text, _ := os.ReadFile(path) // Helm has said what is wrong with one that cannot be read.
		files = append(files, text)
	}
	for _, pair := range d.Arguments.Items("--set-file") {
		_, path, _ := strings.Cut(pair, "=")
		text, _ := os.ReadFile(path)
		texts.AddAll(string(text))
	}
	for _, text := range files {
		var values any
		if yaml.Unmarshal(text, &values) != nil {
			values = string(text)
		}
		texts.AddAll(values)
	}
}
