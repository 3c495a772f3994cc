package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// ErrNotPermitted means that the user may not make a dry run. That says nothing about the owner's write.
var ErrNotPermitted = errors.New("a dry run takes the same permission as the write")

// DryRunner tries writes to one object, and stores none.
type DryRunner interface {
	Patch(ctx context.Context, patch shape.Patch) (*unstructured.Unstructured, error)
	Create(ctx context.Context, object *unstructured.Unstructured) error
	Apply(ctx context.Context, manifest *unstructured.Unstructured, manager string) error
}

// DryRunClient is the only way in which previews and plans write.
type DryRunClient struct {
	Cluster    *cluster.Client
	Key        cluster.Key
	APIVersion string
}

var dryRun = []string{metav1.DryRunAll}

// Patch returns what the API server would store.
func (c DryRunClient) Patch(ctx context.Context, patch shape.Patch) (*unstructured.Unstructured, error) {
	objects, err := c.Cluster.For(c.Key, c.APIVersion)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: ownership.PlanManager}
	object, err := objects.Patch(ctx, c.Key.Name, types.JSONPatchType, patch.JSON(), options)
	return object, markPermission(err)
}

// Create reports whether the API server would store a new object.
func (c DryRunClient) Create(ctx context.Context, object *unstructured.Unstructured) error {
	objects, err := c.Cluster.For(c.Key, c.APIVersion)
	if err != nil {
		return err
	}
	_, err = objects.Create(ctx, object, metav1.CreateOptions{DryRun: dryRun, FieldManager: ownership.PlanManager})
	return markPermission(err)
}

// Apply reports whether the API server would take a forced server-side apply.
func (c DryRunClient) Apply(ctx context.Context, manifest *unstructured.Unstructured, manager string) error {
	objects, err := c.Cluster.For(c.Key, c.APIVersion)
	if err != nil {
		return err
	}
	_, err = objects.Apply(ctx, c.Key.Name, manifest, metav1.ApplyOptions{DryRun: dryRun, FieldManager: manager, Force: true})
	return markPermission(err)
}

// permissionWords tell the answers of authorization from those of admission, which have the same status.
var permissionWords = []string{
	"cannot patch resource",
	"cannot create resource",
	"is attempting to grant RBAC permissions",
	"must have cluster-admin privileges",
}

func markPermission(err error) error {
	if apierrors.IsForbidden(err) &&
		slices.ContainsFunc(permissionWords, func(words string) bool { return strings.Contains(err.Error(), words) }) {
		return fmt.Errorf("%w: %w", ErrNotPermitted, err)
	}
	return err
}

// IsRefusal reports whether the API server turned a write down for its content, and did not merely fail.
func IsRefusal(err error) bool {
	isAboutContent := apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) ||
		apierrors.IsForbidden(err) ||
		apierrors.IsRequestEntityTooLargeError(err)
	return isAboutContent && !errors.Is(err, ErrNotPermitted)
}

func isByAdmission(err error) bool {
	return apierrors.IsForbidden(err) || strings.Contains(err.Error(), " denied ")
}

// RefusedFields returns the fields that a refusal names, in the API server's notation: spec.ports[0].name.
func RefusedFields(err error) (fields []string) {
	for _, cause := range causesOf(err) {
		fields = append(fields, cause.Field)
	}
	return fields
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}

const maxExplanation = 200

// Explain words a refusal or a failure.
// A message can quote any value, so it is withheld if one of the objects, which may be nil, may hold a secret.
func Explain(err error, objects ...*unstructured.Unstructured) string {
	text, where := err.Error(), ""
	if causes := causesOf(err); len(causes) > 0 && causes[0].Field != "" {
		where = causes[0].Field + ": "
		text = where + causes[0].Message
	}
	if slices.ContainsFunc(objects, MayHoldSecret) && !errors.Is(err, ErrNotPermitted) {
		if ownership.MayHoldSecret(where) {
			where = ""
		}
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			where += fmt.Sprintf("%d %s ", status.ErrStatus.Code, status.ErrStatus.Reason)
		}
		return where + "(the message is withheld, because it may quote a secret)"
	}
	text, _, _ = strings.Cut(text, "\n")
	if runes := []rune(text); len(runes) > maxExplanation {
		return string(runes[:maxExplanation]) + "…"
	}
	return text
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
