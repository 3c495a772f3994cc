package render

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

var (
	//go:embed script/common.sh
	commonScript string
	//go:embed script/revert.sh
	revertScript string
	//go:embed script/undo.sh
	undoScript string
)

// PlanScript writes a POSIX shell script. The text's account of each object stands above its commands.
func PlanScript(out io.Writer, plans *plan.Plans) error {
	script := &scriptWriter{}
	script.line("#!/bin/sh")
	script.line("# Made by fieldwatch plan. Read it before you run it. Arguments, such as --context, go to kubectl.\n#")
	script.comment(func(page *printable.Page) { writeOverview(page, plans) })
	script.line(commonScript + "\n" + revertScript)
	script.line("write_undo() {\n  cat <<'END_OF_UNDO'\n#!/bin/sh\n" + commonScript + "\n" + undoScript + "END_OF_UNDO\n}\n")
	if plans.ClusterID != "" {
		script.line("require_cluster " + shellText(plans.ClusterID) + ` "$@"`)
	}
	if !slices.ContainsFunc(plans.Plans, func(p plan.Plan) bool { return p.Patch != nil }) {
		script.line("say 'The plan has no patch.'")
	}
	for i := range plans.Plans {
		script.writeObject(&plans.Plans[i])
	}
	script.writeEnd(plans)
	_, err := io.WriteString(out, script.String())
	return err
}

type scriptWriter struct {
	strings.Builder
}

func (s *scriptWriter) line(text string) {
	s.WriteString(text + "\n")
}

// shellText is one word without a raw control character. In JSON, the escapes that take their place mean the same.
func shellText(text string) string {
	return printable.Shell(printable.Text(text))
}

func (s *scriptWriter) comment(write func(*printable.Page)) {
	var text strings.Builder
	page := printable.NewPage(&text)
	write(page)
	_ = page.Flush() // A Builder takes everything.
	for line := range strings.Lines(text.String()) {
		s.line(strings.TrimSpace("# " + line))
	}
}

func (s *scriptWriter) writeObject(p *plan.Plan) {
	s.line("")
	s.comment(func(page *printable.Page) { writePlan(page, p) })
	if p.Patch == nil {
		return
	}
	reference, _ := json.Marshal(metav1.PartialObjectMetadata{ // It has only texts.
		TypeMeta:   metav1.TypeMeta{APIVersion: p.APIVersion, Kind: p.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name},
	})
	s.line(fmt.Sprintf("choose %s %s %t", shellText(p.Key().String()), shellText(string(reference)), p.MayHoldSecret))
	s.writePatch(p.Patch, p.PatchEntries)
	s.line(`revert "$@"`)
	if p.FollowUp != nil {
		s.line("# The API server gives the values that a patch writes to its writer. This hands them on to the owner.")
		s.writePatch(p.FollowUp, p.FollowUpEntries)
		s.line(`follow_up "$@"`)
	}
}

// writePatch puts @N@ in the place of each entry's index, and lists the entries for the script to look up.
func (s *scriptWriter) writePatch(patch shape.Patch, entries []metav1.ManagedFieldsEntry) {
	var operations []string
	used := map[int]bool{}
	for _, operation := range patch {
		rest, isOnEntry := strings.CutPrefix(operation.Path, plan.EntriesPointer)
		number, _, _ := strings.Cut(rest, "/")
		if index, err := strconv.Atoi(number); isOnEntry && err == nil {
			operation.Path = plan.EntriesPointer + "@" + number + "@" + rest[len(number):]
			used[index] = true
		}
		encoded, _ := json.Marshal(operation) // Its value is JSON already.
		operations = append(operations, printable.Text(string(encoded)))
	}
	var lines []string
	for _, index := range slices.Sorted(maps.Keys(used)) {
		entry := entries[index]
		line := fmt.Sprintf("%d %s %s %s:%s", index, entry.Operation, entry.APIVersion, entry.Subresource, entry.Manager)
		lines = append(lines, printable.Text(line))
	}
	appliers := 0
	for _, entry := range entries {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			appliers++
		}
	}
	s.line("appliers=" + strconv.Itoa(appliers))
	s.line("entries=" + printable.Shell(strings.Join(lines, "\n")))
	s.line("patch=" + printable.Shell("[\n"+strings.Join(operations, ",\n")+"\n]"))
}

func (s *scriptWriter) writeEnd(plans *plan.Plans) {
	s.line("")
	for _, fault := range PlanFaults(plans) {
		s.line("fail " + shellText(fault))
	}
	stillFailing, isStillLive := 0, false
	for i := range plans.Plans {
		p := &plans.Plans[i]
		isStillLive = isStillLive || staysLive(p)
		if p.Fault.IsZero() && p.AfterPatch == preview.Fails {
			stillFailing++
		}
	}
	if stillFailing > 0 {
		s.line("say " + shellText(stillFails(stillFailing)+" The comments in this script say why."))
	}
	if isStillLive {
		s.line("say 'The values that were handed over are still live. They change when the owner next applies.'")
	}
	s.line(`finish "$#"`)
}
