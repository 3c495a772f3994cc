package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fieldwatch/fieldwatch/internal/fields/freetext"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// diff makes no request. Of an apply that fails, it shows what that sets out to do.
func (s *judgedStep) diff(showsValues bool) string {
	before, after := s.before, s.after
	switch rehearsal := s.judgement.Rehearsal; {
	case s.judgement.creation.Stored != nil:
		after = s.judgement.creation.Stored
		if after.GetKind() == "Service" {
			after = apply.WithoutStandIn(after, s.after)
		}
	case rehearsal != nil && rehearsal.Object != nil:
		after = rehearsal.Object
	case before == nil:
		after, _ = s.Sent()
	}
	if s.Hook != "" {
		before = nil
	}
	was, is := &listing{showsValues: showsValues}, &listing{showsValues: showsValues}
	was.holders, is.holders = s.edits()
	return unified(was.of(withoutBookkeeping(before)), is.of(withoutBookkeeping(after)))
}

// edits returns those that the step takes away, by their pointers in the live object, and in the result if they are removals.
func (s *judgedStep) edits() (inLive, inResult map[string]string) {
	inLive, inResult = map[string]string{}, map[string]string{}
	applied, isApply := s.Action.(*owner.Apply)
	if !isApply || s.judgement.Rehearsal == nil || s.judgement.Rehearsal.Object == nil || s.judgement.Fate != "" {
		for _, field := range s.judgement.Fields {
			inLive[""] = cmp.Or(inLive[""], field.Manager)
		}
		return inLive, inResult
	}
	live, result := applied.Rehearser.Open(applied.Live.Object), applied.Rehearser.Open(s.judgement.Rehearsal.Object.Object)
	for _, field := range slices.Concat(s.judgement.Fields, s.judgement.IfForced) {
		if field.Effect.Verdict().Compare(Undoes) > 0 || field.Reordered {
			continue
		}
		for _, node := range live.At(field.At) {
			inLive[node.Pointer()] = cmp.Or(field.Manager, "someone")
		}
		for _, node := range result.At(field.At) {
			if field.Effect == Restores {
				inResult[node.Pointer()] = "someone"
			}
		}
	}
	return inLive, inResult
}

// withoutBookkeeping returns a copy, or nil for nil.
func withoutBookkeeping(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object == nil {
		return nil
	}
	object = apply.WithStringDataEncoded(object).DeepCopy()
	delete(object.Object, "status")
	for _, key := range []string{"managedFields", "uid", "resourceVersion", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", key)
	}
	annotations := object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return strings.Contains(key, "last-applied") || slices.Contains(countingAnnotations, key)
	})
	if object.SetAnnotations(annotations); len(annotations) == 0 {
		object.SetAnnotations(nil)
	}
	return object
}

var countingAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

const contextLines = 3

func unified(was, is []listedLine) string {
	textOf := func(lines []listedLine) string {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(line.text + "\n")
		}
		return text.String()
	}
	before := textOf(was)
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, textOf(is)), contextLines) // The edits are its own.
	var text strings.Builder
	shift := 0
	for _, hunk := range diff.Hunks {
		from := max(hunk.FromLine-1, 0)
		ofWas, ofIs := writeHunk(&text, hunk.Lines, was, is, from, from+shift)
		shift += ofIs - ofWas
	}
	return text.String()
}

// writeHunk takes the indexes at which it starts in the two versions, and returns how many lines it has of each.
func writeHunk(text *strings.Builder, lines []udiff.Line, was, is []listedLine, from, to int) (ofWas, ofIs int) {
	var shown []string
	holders := sets.New[string]()
	for _, line := range lines {
		switch line.Kind {
		case udiff.Delete:
			shown = append(shown, "-"+was[from+ofWas].shown)
			holders.Insert(was[from+ofWas].holder)
			ofWas++
		case udiff.Insert:
			shown = append(shown, "+"+is[to+ofIs].shown)
			holders.Insert(is[to+ofIs].holder)
			ofIs++
		case udiff.Equal:
			shown = append(shown, " "+was[from+ofWas].shown)
			ofWas++
			ofIs++
		}
	}
	fmt.Fprintf(text, "@@ -%d,%d +%d,%d @@", from+min(ofWas, 1), ofWas, to+min(ofIs, 1), ofIs)
	if holders.Delete("").Len() > 0 {
		text.WriteString(" takes away an edit by " + printable.Text(strings.Join(sets.List(holders), ", ")))
	}
	text.WriteString("\n")
	writeCountingWithheld(text, shown)
	return ofWas, ofIs
}

// writeCountingWithheld makes one line of a file's withheld lines that follow each other.
func writeCountingWithheld(text *strings.Builder, lines []string) {
	for len(lines) > 0 {
		line, count := lines[0], 1
		for count < len(lines) && lines[count] == line && strings.TrimSpace(line[1:]) == freetext.Withheld {
			count++
		}
		if count > 1 {
			line = strings.Replace(line, freetext.Withheld, "("+printable.Count(count, "line")+" withheld)", 1)
		}
		text.WriteString(line + "\n")
		lines = lines[count:]
	}
}
