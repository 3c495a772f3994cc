package argocd

import (
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

type source struct {
	TargetRevision string `json:"targetRevision"`
}

type sources struct {
	Spec struct {
		Source  source   `json:"source"`
		Sources []source `json:"sources"`
	} `json:"spec"`
}

// isRevision is true of a version, a range, a branch or a commit, which is no credential.
var isRevision = regexp.MustCompile(`^[\w.+/*^~<>= -]+$`).MatchString

// NoteOnChange has the gate's line for an Application that gets another revision.
func (*Owner) NoteOnChange(live, next *unstructured.Unstructured) reason.Reason {
	if cluster.KeyOf(live).GroupKind != applicationKind {
		return reason.Reason{}
	}
	was, is := apply.Typed[sources](live).Spec, apply.Typed[sources](next).Spec
	var flags []string
	if is.Source != was.Source && isRevision(is.Source.TargetRevision) {
		flags = []string{"--revision", is.Source.TargetRevision}
	}
	for i := range min(len(was.Sources), len(is.Sources)) {
		if revision := is.Sources[i].TargetRevision; is.Sources[i] != was.Sources[i] && isRevision(revision) {
			flags = append(flags, "--revisions", revision, "--source-positions", strconv.Itoa(i+1))
		}
	}
	if len(flags) == 0 {
		return reason.Reason{}
	}
	manifests := printable.Command("argocd", "app", "manifests", live.GetName())
	gate := printable.Command("fieldwatch", "preview", "--component", live.GetName(), "--base", "base.yaml", "--desired", "-", "--exit-code")
	line := manifests + " > base.yaml && " + manifests + " " + printable.Command(flags...) + " | " + gate
	return reason.Reason{Code: reason.GatesChild, About: live.GetName(), Message: line}
}
