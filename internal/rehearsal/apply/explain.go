package apply

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// maxExplanation is reached only by a message that quotes a whole object.
const maxExplanation = 4000

// Explain words a refusal or a failure.
// A message can quote any value, so it is withheld if one of the objects, which may be nil, may hold a secret.
func Explain(err error, objects ...*unstructured.Unstructured) string {
	text, where := err.Error(), ""
	if causes := causesOf(err); len(causes) > 0 && causes[0].Field != "" {
		var lines []string
		for _, cause := range causes {
			lines = append(lines, cause.Field+": "+cause.Message)
		}
		text, where = strings.Join(lines, "\n"), causes[0].Field+": "
	}
	if slices.ContainsFunc(objects, MayHoldSecret) && !isForWantOfPermission(err) {
		if ownership.MayHoldSecret(where) {
			where = ""
		}
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			where += cmp.Or(string(status.ErrStatus.Reason), http.StatusText(int(status.ErrStatus.Code))) + " "
		}
		if gist := gistOf(err.Error()); gist != "" {
			return where + gist + " (the rest is withheld, because it may quote a secret)"
		}
		return where + "(the message is withheld, because it may quote a secret)"
	}
	// The cause stands behind what is quoted.
	if runes := []rune(text); len(runes) > maxExplanation {
		return string(runes[:maxExplanation/2]) + " … " + string(runes[len(runes)-maxExplanation/2:])
	}
	return strings.TrimSpace(text)
}

// valuelessPhrases are the parts of the API server's messages that say what is wrong, and quote only names and types.
var valuelessPhrases = regexp.MustCompile(strings.Join([]string{
	`\.[\w.-]+: (?:field not declared in schema|expected \w+)`,
	`unknown field "[\w.\[\]-]+"`,
	`cannot unmarshal \w+ into Go struct field [\w.]+ of type [\w.\[\]]+`,
	`illegal base64 data`,
	`field is immutable`,
	`Required value`,
	`Too long: [a-z ]+\d+ bytes`,
	`a valid [a-z ]+ must[a-z ]+`,
	`(?:admission webhook|failed calling webhook) "[\w.-]+"(?: denied the request)?`,
	`ValidatingAdmissionPolicy '[\w.-]+'`,
	`exceeded quota: [\w.-]+`,
}, "|"))

func gistOf(message string) string {
	return strings.Join(slices.Compact(valuelessPhrases.FindAllString(message, 5)), "; ")
}

// MayHoldSecret reports whether an object, which may be nil, is a Secret or has one in it.
// It passes over the copy of itself that an object keeps in an annotation, which has nothing that the object lacks.
func MayHoldSecret(object *unstructured.Unstructured) bool {
	if object == nil {
		return false
	}
	text := string(encode(&unstructured.Unstructured{Object: contentOf(object)}))
	return ownership.MayHoldSecret(strings.ReplaceAll(text, "last-applied-configuration", ""))
}

// FailureOf is the reason for a dry run that shows nothing.
func FailureOf(err error, objects ...*unstructured.Unstructured) reason.Reason {
	if why, isReason := errors.AsType[reason.Reason](err); isReason {
		return why
	}
	if mendable, isMendable := errors.AsType[mendableRefusal](err); isMendable {
		return reason.Reason{Code: reason.HookMayMend, About: mendable.hook, Message: Explain(mendable.refusal, objects...)}
	}
	return reason.Reason{Code: reason.DryRunFailed, Message: Explain(err, objects...)}
}
