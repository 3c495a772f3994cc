package preview

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// listedLine is one line of an object's YAML. Two versions are compared by their text, and only what is shown leaves this package.
type listedLine struct {
	text, shown string
	// holder is set for a line of someone's edit that the run takes away.
	holder string
}

// listing writes an object as YAML. No library's encoder says which line is which field.
type listing struct {
	showsValues bool
	// holders has the manager of each edit, under its JSON Pointer.
	holders map[string]string
	lines   []listedLine
}

// spot is where a value stands.
type spot struct {
	place    freetext.Place
	pointer  string
	holder   string
	isSecret bool
}

// namesOfSecret are the fields of a Secret that are shown. So are its labels.
var namesOfSecret = []string{"/apiVersion", "/kind", "/type", "/immutable", "/metadata/name", "/metadata/namespace"}

// of takes nil for an object that does not exist.
func (l *listing) of(object *unstructured.Unstructured) []listedLine {
	if object != nil {
		l.addMembers("", "", object.Object, spot{place: freetext.Top(object.Object), holder: l.holders[""]})
	}
	return l.lines
}

// addMembers starts the first line in its own way, so that it can have a list's dash.
func (l *listing) addMembers(first, indent string, members shape.Tree, at spot) {
	kind, _ := members["kind"].(string)
	at.isSecret = at.isSecret || strings.Contains(kind, "Secret")
	for _, key := range slices.Sorted(maps.Keys(members)) {
		below := spot{place: at.place.Below(key), pointer: shape.MemberPointer(at.pointer, key), holder: at.holder}
		below.isSecret = at.isSecret || ownership.MayHoldSecret(key)
		l.add(first+scalarText(key)+":", indent, members[key], below)
		first = indent
	}
}

// add takes the start of the value's first line, which ends in a key or a dash.
func (l *listing) add(start, indent string, value any, at spot) {
	at.holder = cmp.Or(l.holders[at.pointer], at.holder)
	members, _ := value.(shape.Tree)
	items, _ := value.([]any)
	isItem := strings.HasSuffix(start, "-")
	switch {
	case len(members) > 0 && isItem:
		l.addMembers(start+" ", indent+"  ", members, at)
	case len(members) > 0:
		l.addLine(start, "", false, at)
		l.addMembers(indent+"  ", indent+"  ", members, at)
	case len(items) > 0:
		l.addLine(start, "", false, at)
		if isItem {
			indent += "  "
		}
		for i, item := range items {
			below := at
			below.pointer += "/" + strconv.Itoa(i)
			l.add(indent+"-", indent, item, below)
		}
	default:
		l.addScalar(start, indent, value, at)
	}
}

func (l *listing) addScalar(start, indent string, value any, at spot) {
	text, _ := value.(string)
	isName := slices.Contains(namesOfSecret, at.pointer) || strings.HasPrefix(at.pointer, "/metadata/labels/")
	isSecret := !isName && (at.isSecret || ownership.MayHoldSecret(text))
	isWithheld := isSecret || (!l.showsValues && !isName && at.place.Has(value))
	if isSecret || !strings.Contains(text, "\n") {
		l.addLine(start+" ", scalarText(value), isWithheld, at)
		return
	}
	body, endsInBreak := strings.CutSuffix(text, "\n")
	if endsInBreak {
		l.addLine(start, " |", false, at)
	} else {
		l.addLine(start, " |-", false, at)
	}
	for line := range strings.SplitSeq(body, "\n") {
		l.addLine(indent+"  ", line, isWithheld, at)
	}
}

func (l *listing) addLine(start, value string, isWithheld bool, at spot) {
	line := listedLine{text: start + value, holder: at.holder}
	if line.shown = line.text; isWithheld {
		line.shown = start + freetext.Withheld
	}
	l.lines = append(l.lines, line)
}

var (
	plainScalar = regexp.MustCompile(`^[A-Za-z/](?:[: ]?[\w./@=,+-])*$`)
	yamlWord    = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
)

// scalarText is a word as it stands, and any other value as JSON, which YAML reads too.
func scalarText(value any) string {
	if text, isText := value.(string); isText && plainScalar.MatchString(text) && !yamlWord.MatchString(text) {
		return text
	}
	return string((&shape.Node{Value: value}).JSON())
}
