package policies

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
)

// pathMistakes are spellings that other tools use, and records never do.
var pathMistakes = []struct {
	spelling *regexp.Regexp
	advice   string
}{
	{spelling: regexp.MustCompile(`\[\d*\]`), advice: `list items have no index; write [name="app"], or [*] for any`},
	{spelling: regexp.MustCompile(`\[\w+=([A-Za-z'][^"*\]]*)\]`), advice: `a key's text needs double quotes, as in [name="app"]`},
	{spelling: regexp.MustCompile(`\[['"?]`), advice: `write a map's key after a dot, as in .metadata.labels.example.com/team`},
	{spelling: regexp.MustCompile(`\\\.`), advice: `dots in a key are not escaped`},
	{
		spelling: regexp.MustCompile(`\.(containers|initContainers|env|volumes|volumeMounts)\.[a-z]`),
		advice:   `this is a list; write [*] or [name="app"] after it`,
	},
	{spelling: regexp.MustCompile(`^\.stringData`), advice: `a Secret's stringData is reported as .data`},
	{
		spelling: regexp.MustCompile(`^\.(apiVersion|kind|` +
			`metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields))$`),
		advice: `no manager holds this field`,
	},
	{spelling: regexp.MustCompile(`[./]$`), advice: `a path names whole steps; end it with * to match the start of a key`},
}

// Warnings returns the parts of a valid policy that can never match, each with its path.
func (p *FieldPolicy) Warnings() []string {
	var w warnings
	spec, path := &p.Spec, field.NewPath("spec")
	// The rules of a preset that was extended come first, and are not in the user's file.
	inherited := 0
	if base, err := loadPreset(p.Annotations[baseAnnotation]); err == nil && spec.Extends == "" {
		inherited = min(len(base.Spec.Allow), len(spec.Allow))
	}
	for i, rule := range spec.Allow[inherited:] {
		at := path.Child("allow").Index(i)
		w.each(at.Child("kinds"), rule.Kinds, kindWarning)
		w.each(at.Child("fields"), rule.Fields, pathWarning)
		w.each(at.Child("namespaces"), rule.Namespaces, namespaceWarning)
		w.each(at.Child("users"), rule.Users, userWarning)
	}
	w.each(path.Child("owner", "users"), spec.Owner.Users, userWarning)
	w.each(path.Child("pause", "kinds"), spec.Pause.Kinds, kindWarning)
	w.each(path.Child("logValuesOf"), spec.LogValuesOf, pathWarning)
	return w
}

type warnings []string

func (w *warnings) each(path *field.Path, values []string, warningOf func(string) string) {
	for _, value := range values {
		if warning := warningOf(value); warning != "" {
			*w = append(*w, fmt.Sprintf("%s: %s can never match: %s", path, value, warning))
		}
	}
}

// coreKinds are those of the core group that are too rare for package kinds.
var coreKinds = regexp.MustCompile(`^(Binding|Event|PodTemplate)$`)

func kindWarning(kind string) string {
	name, group, grouped := strings.Cut(kind, ".")
	known := kinds.BuiltIn(name)
	switch knownName, knownGroup, _ := strings.Cut(known, "."); {
	case strings.Contains(kind, "*") || kind == known || coreKinds.MatchString(kind):
		return ""
	case known != "" && (!grouped || group == "core" || (group == knownGroup && name != knownName) || apiVersionStart.MatchString(group)):
		return "write " + known
	case !grouped:
		return "the core group has no such kind; write Kind.group"
	case apiVersionStart.MatchString(group):
		return "a kind has no version; write Kind.group"
	default:
		return ""
	}
}

var apiVersionStart = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`)

func pathWarning(path string) string {
	for _, mistake := range pathMistakes {
		if mistake.spelling.MatchString(path) {
			return mistake.advice
		}
	}
	return ""
}

func namespaceWarning(name string) string {
	if len(validation.IsDNS1123Label(withoutWildcards(name))) > 0 {
		return "no namespace can have this name"
	}
	return ""
}

func userWarning(user string) string {
	if strings.HasPrefix(user, "system:serviceaccounts") || user == "system:masters" || user == "system:authenticated" {
		return "that is a group; a ServiceAccount's user is system:serviceaccount:NAMESPACE:NAME"
	}
	return ""
}
