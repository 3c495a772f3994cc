package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// What the summary of updates has room for.
const (
	maxImages, maxChanges, maxLabels = 12, 10, 4
	maxNames                         = 6
	summaryValueWidth                = 40
)

// update is one change, and the objects that share it.
type update struct {
	what string
	// values is empty if they are withheld, or differ from object to object.
	values  string
	objects []string
}

// rank is highest for what says least.
func (u *update) rank() int {
	switch {
	case strings.Contains(u.what, ".metadata."):
		return 2
	case strings.HasPrefix(u.what, ".data."):
		return 1
	default:
		return 0
	}
}

type updates struct {
	list   []*update
	byWhat map[string]*update
}

func (u *updates) add(what, values, object string) {
	shared := u.byWhat[what]
	if shared == nil {
		shared = &update{what: what, values: values}
		if u.byWhat == nil {
			u.byWhat = map[string]*update{}
		}
		u.list, u.byWhat[what] = append(u.list, shared), shared
	}
	if shared.values != values {
		shared.values = ""
	}
	if len(shared.objects) == 0 || shared.objects[len(shared.objects)-1] != object {
		shared.objects = append(shared.objects, object)
	}
}

// updateSummary is what the next manifests themselves change.
type updateSummary struct {
	images, labels, others updates
	// objects has the names of those that a word is true of.
	objects map[string][]string
	// remarks are whole lines.
	remarks []string
}

var (
	fateWords = map[preview.Fate]string{preview.Created: "creates", preview.Deleted: "deletes", preview.MadeAnew: "remakes"}
	// remarkWords start the lines of the updates that need a sentence.
	remarkWords = map[reason.Code]string{
		reason.BlanksCABundle: "blanks", reason.MayChange: "masked", reason.TakesFromOther: "takes", reason.MayPrune: "may prune",
	}
	imagePath = regexp.MustCompile(`ontainers\[name=[^]]*\]\.image$`)
	labelPath = regexp.MustCompile(`\.metadata\.labels\.(.+)`)
)

func (s *updateSummary) add(o *preview.ObjectVerdict) {
	name, isBlanked := o.Key().String(), map[string]bool{}
	var secretKeys []string
	if o.Fate != "" && o.Verdict == preview.Updates && !o.Findings.Has(reason.MayPrune) {
		s.objects[fateWords[o.Fate]] = append(s.objects[fateWords[o.Fate]], name)
	}
	for _, why := range o.Findings.Reasons() {
		if word := remarkWords[why.Code]; word != "" && o.Verdict == preview.Updates {
			s.remarks = append(s.remarks, padded(word)+printable.Text(name+". "+Sentence(why)))
		}
	}
	for _, finding := range o.Findings {
		isBlanked[finding.Path] = isBlanked[finding.Path] || finding.Code == reason.BlanksCABundle
	}
	if o.RestartsPods {
		s.objects["restarts"] = append(s.objects["restarts"], name)
	}
	for _, f := range o.Fields {
		switch label := labelPath.FindStringSubmatch(f.Path); {
		case f.Effect != preview.UpdatesField || f.Path == "" || isBlanked[f.Path]:
		case imagePath.MatchString(f.Path) && !f.Withheld:
			s.images.add(readable(f.Live)+" → "+readable(f.Next), "", name)
		case label != nil:
			s.labels.add("the label "+label[1], briefValues(&f), name)
		case o.Kind == "Secret" && strings.HasPrefix(f.Path, ".data"):
			secretKeys = append(secretKeys, keyText(&f))
		case f.Reordered:
			s.others.add("the order of "+f.Path, "", name)
		default:
			s.others.add(f.Path, briefValues(&f), name)
		}
	}
	if len(secretKeys) > 0 {
		s.remarks = append(s.remarks, padded("rewrites")+printable.Text(name+": "+strings.Join(secretKeys, ", ")))
	}
}

// keyText names a Secret's key, and says if it comes or goes.
func keyText(f *preview.FieldEffect) string {
	switch key := strings.TrimPrefix(f.Path, ".data."); {
	case f.IsAdded:
		return key + " (added)"
	case f.IsRemoved:
		return key + " (removed)"
	default:
		return key
	}
}

func briefValues(f *preview.FieldEffect) string {
	if f.Withheld {
		return ""
	}
	live, next := readable(f.Live), readable(f.Next)
	from := commonPrefix(live, next)
	return cut(live, from, summaryValueWidth) + " → " + cut(next, from, summaryValueWidth)
}

// updates sums them up in a screenful. It writes nothing if there are none.
func (w *previewWriter) updates(objects []preview.ObjectVerdict) {
	s := updateSummary{objects: map[string][]string{}}
	for i := range objects {
		if objects[i].Verdict != preview.Fails && !objects[i].IsSoundHook() {
			s.add(&objects[i])
		}
	}
	if len(s.remarks)+len(s.objects)+len(s.images.list)+len(s.labels.list)+len(s.others.list) == 0 {
		return
	}
	w.begin(string(preview.Updates), "the summary of updates")
	w.line(string(preview.Updates), "  ", w.styled(faint, "(--all lists every field)"))
	w.updateLines("image", s.images.list, maxImages, "more image")
	for _, name := range s.objects["deletes"] {
		w.line("  ", padded("deletes"), printable.Text(name))
	}
	for _, name := range s.objects["remakes"] {
		w.line("  ", padded("remakes"), printable.Text(name))
	}
	for _, word := range []string{"creates", "restarts"} {
		if names := s.objects[word]; len(names) > 0 {
			w.line("  ", padded(word), printable.Text(printable.FirstOf(names, maxNames)))
		}
	}
	for _, remark := range slices.Compact(s.remarks) {
		w.line("  ", remark)
	}
	slices.SortStableFunc(s.others.list, func(a, b *update) int { return cmp.Or(a.rank()-b.rank(), len(b.objects)-len(a.objects)) })
	w.updateLines("changes", s.others.list, maxChanges, "more field")
	w.updateLines("changes", s.labels.list, maxLabels, "more label")
}

func (w *previewWriter) updateLines(word string, list []*update, limit int, more string) {
	for _, u := range list[:min(len(list), limit)] {
		where := u.objects[0]
		if len(u.objects) > 1 {
			where = printable.Count(len(u.objects), "object")
		}
		w.line("  ", padded(word), printable.Text(strings.TrimSpace(u.what+"  "+u.values)), w.styled(faint, "  in "+where))
	}
	if len(list) > limit {
		w.line("  ", padded(""), "and ", printable.Count(len(list)-limit, more))
	}
}
