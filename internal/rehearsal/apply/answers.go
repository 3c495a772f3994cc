package apply

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
)

// The API server's answer to a dry run is a refusal, which the owner would get too; or it leaves the write
// unvalidated, for one of these reasons; or else it is a failure, after which nothing is known.
var (
	ErrNotPermitted  = errors.New("a dry run takes the same permission as the write")
	ErrNoManifest    = errors.New("there is no manifest to try")
	ErrAwaitsEarlier = errors.New("the API server does not have what an earlier step makes")
)

// The API server gives these answers no code of their own.
var (
	permissionWords  = regexp.MustCompile(`cannot \w+ resource|is attempting to grant RBAC permissions|must have cluster-admin privileges`)
	dryRunWords      = regexp.MustCompile(`does not support dry run|denied the request: (?i:.*\bdry[ -]?run\b)`)
	misfitWords      = regexp.MustCompile(`failed to (create typed|create manager for|convert new object)|invalid group/version`)
	lostVersionWords = regexp.MustCompile(`invalid group/version: ([\w./-]+)`)
	immutableWords   = regexp.MustCompile(`immutable|are forbidden|may not change|cannot change`)
	// missingWords is the clause that says what is missing, without the name of the refused object before it.
	missingWords = regexp.MustCompile(`((?:[^:]|:\S)*) (?:not|was) found`)
	nameInClause = regexp.MustCompile(`(?:[\w.-]+/)?([\w.:-]+)`)
)

// IsUnvalidated reports whether a dry run could not be made.
func IsUnvalidated(err error) bool {
	return errors.Is(err, ErrNotPermitted) || errors.Is(err, ErrAwaitsEarlier) || errors.Is(err, ErrNoManifest)
}

// IsRefusal reports whether the API server turned a write down, and did not merely fail.
func IsRefusal(err error) bool {
	if err == nil || IsUnvalidated(err) || dryRunWords.MatchString(err.Error()) {
		return false
	}
	if apierrors.IsInternalError(err) && misfitWords.MatchString(err.Error()) {
		return true
	}
	isOfRefusing := func(is func(error) bool) bool { return is(err) }
	return slices.ContainsFunc([]func(error) bool{
		apierrors.IsInvalid, apierrors.IsBadRequest, apierrors.IsForbidden, apierrors.IsRequestEntityTooLargeError,
		apierrors.IsAlreadyExists, isOfConflicts, isOfMissingNamespace, isDenial, isByDeadWebhook,
	}, isOfRefusing)
}

// LostVersion returns the API version of an entry of managedFields that the kind no longer has, if that is why an apply is refused.
func LostVersion(refusal error) string {
	if found := lostVersionWords.FindStringSubmatch(refusal.Error()); found != nil {
		return found[1]
	}
	return ""
}

// IsInvalid reports whether validation refused a write, as it does for a field that cannot change.
func IsInvalid(refusal error) bool {
	return apierrors.IsInvalid(refusal) && !isDenial(refusal)
}

func isForWantOfPermission(err error) bool {
	return apierrors.IsForbidden(err) && !isDenial(err) && permissionWords.MatchString(err.Error())
}

// NamesDryRunAccount reports whether a refusal is of the account in manifests/dry-run-account, which never runs an owner.
func NamesDryRunAccount(message string) bool {
	return strings.Contains(message, `"system:serviceaccount:fieldwatch-gate:fieldwatch-gate"`)
}

// isForWantOf is true of a pod without its service account, or of a binding without its role.
func isForWantOf(key cluster.Key, err error) bool {
	clause := missingWords.FindStringSubmatch(err.Error())
	if clause == nil || isOfMissingNamespace(err) || isByDeadWebhook(err) {
		return false
	}
	// The API server reports a binding's missing role under the binding's kind.
	kind := strings.ToLower(strings.TrimPrefix(key.Kind, "Cluster"))
	isNamed := slices.ContainsFunc(nameInClause.FindAllStringSubmatch(clause[1], -1), func(word []string) bool { return word[1] == key.Name })
	return isNamed && strings.Contains(strings.ToLower(clause[1]), kind)
}

// isOfValidation is true of a refusal by the kind's schema, and not by admission or for a conflict.
func isOfValidation(err error) bool {
	return !isByAdmission(err) && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || misfitWords.MatchString(err.Error())) &&
		LostVersion(err) == ""
}

func isOfImmutableField(err error) bool {
	return immutableWords.MatchString(err.Error())
}

// isByRule is true of a refusal by one of the API server's own admission plugins, such as that of quotas.
func isByRule(err error) bool {
	return apierrors.IsForbidden(err) && !isDenial(err) && !isForWantOfPermission(err)
}

func isOfMissingNamespace(err error) bool {
	return apierrors.IsNotFound(err) && strings.HasPrefix(err.Error(), "namespaces ")
}

// isDenial is true for the answer of an admission policy or a webhook, which may have any code.
func isDenial(err error) bool {
	return strings.Contains(err.Error(), " denied request") || strings.Contains(err.Error(), " denied the request")
}

func isByAdmission(err error) bool {
	return apierrors.IsForbidden(err) || isDenial(err)
}

func isByDeadWebhook(err error) bool {
	return strings.Contains(err.Error(), "failed calling webhook")
}

// RefusedFields returns the fields that a refusal names, in the API server's notation: spec.ports[0].name.
func RefusedFields(err error) (fields []string) {
	for _, cause := range causesOf(err) {
		fields = append(fields, cause.Field)
	}
	return fields
}

func isOfConflicts(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}
