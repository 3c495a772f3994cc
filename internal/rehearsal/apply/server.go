package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Server tries writes to one object.
type Server struct {
	DryRunner DryRunner
	// Cluster is for reads.
	Cluster    *cluster.Client
	Key        cluster.Key
	APIVersion string
	Earlier    Earlier
	// IsOwnersUser is true if the owner will write as this very user, for whom a want of permission is then a refusal.
	IsOwnersUser bool
}

// NewServer knows of no earlier step.
func NewServer(client *cluster.Client, key cluster.Key, apiVersion string) Server {
	return Server{DryRunner: dryRunClient{client}, Cluster: client, Key: key, APIVersion: apiVersion}
}

// ChangedRule is an object by which the API server admits others, such as a LimitRange. A dry run meets only its present version.
type ChangedRule struct {
	cluster.Key
	// MayRefuse is false if the change can only admit more.
	MayRefuse bool
}

// Earlier is what the steps before the object's have made by then, and the API server does not know of yet.
type Earlier struct {
	Created []cluster.Key
	// Rules are those that have changed, and that bear on the object.
	Rules []ChangedRule
	// Definition is set if one of those steps makes or changes the CRD of the object's kind.
	Definition *Definition
}

// Patch returns what the API server would store.
func (s Server) Patch(ctx context.Context, patch shape.Patch) (*unstructured.Unstructured, error) {
	return s.send(ctx, ownPatch(patch))
}

// deleteOptions must have the dry run too, because the API server reads them in place of the URL's.
const deleteOptions = `{"apiVersion": "v1", "kind": "DeleteOptions", "dryRun": ["All"], "propagationPolicy": "Background"}`

// Delete reports whether the API server would delete the object.
func (s Server) Delete(ctx context.Context) error {
	_, err := s.send(ctx, &Request{Verb: http.MethodDelete, Body: []byte(deleteOptions)})
	return err
}

// Create reports whether the API server would store a new object.
func (s Server) Create(ctx context.Context, intent Intent) error {
	if intent.Next == nil {
		return ErrNoManifest
	}
	if s.Earlier.Definition != nil {
		lenient := intent
		lenient.IsStrict = false
		return s.tryRedefined(ctx, intent, intent.Next, lenient.posting())
	}
	_, err := s.send(ctx, intent.creating())
	if apierrors.IsNotFound(err) && slices.Contains(s.Earlier.Created, cluster.NamespaceKey(s.Key.Namespace)) {
		return s.tryElsewhere(ctx, intent)
	}
	return err
}

// CreateAnew is Create for an object that the owner deletes first. The API server looks for the name last of all.
func (s Server) CreateAnew(ctx context.Context, intent Intent) error {
	if intent.Next == nil {
		return ErrNoManifest
	}
	intent.IsStrict = intent.refusesUnknownFields()
	if _, err := s.send(ctx, intent.posting()); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// Replace reports whether the API server would take an update.
func (s Server) Replace(ctx context.Context, intent Intent) error {
	_, err := s.send(ctx, intent.sending(http.MethodPut, "", encode(intent.Next)))
	return err
}

// tryElsewhere validates an object whose namespace is yet to be made in one that every cluster has.
func (s Server) tryElsewhere(ctx context.Context, intent Intent) error {
	s.Key.Namespace, s.IsOwnersUser, intent.Next = metav1.NamespaceDefault, false, intent.Next.DeepCopy()
	intent.Next.SetNamespace(s.Key.Namespace)
	switch err := s.CreateAnew(ctx, intent); {
	case err == nil, errors.Is(err, ErrNotPermitted):
		return ErrAwaitsEarlier
	case IsRefusal(err) && isByAdmission(err):
		return reason.Reason{Code: reason.RefusedElsewhere, Message: Explain(err, intent.Next)}
	default:
		return err
	}
}

// tryRedefined validates an object by its kind's next definition. The API server has the present one, so only its admission is asked.
func (s Server) tryRedefined(ctx context.Context, intent Intent, result *unstructured.Unstructured, lenient *Request) error {
	if err := s.Earlier.Definition.validate(result, intent); err != nil {
		return err
	}
	_, err := s.send(ctx, lenient)
	isByValidation := IsRefusal(err) && !isByAdmission(err) && !isByDeadWebhook(err)
	if err == nil || isByValidation || errors.Is(err, cluster.ErrNotServed) {
		return ErrAwaitsEarlier
	}
	return err
}

func (s Server) send(ctx context.Context, request *Request) (*unstructured.Unstructured, error) {
	stored, err := s.DryRunner.DryRun(ctx, s.Key, s.APIVersion, request)
	return stored, s.marked(err)
}

// marked tells the answers that say nothing about the owner's write.
func (s Server) marked(err error) error {
	isOutdated := func(rule ChangedRule) bool { return (err == nil && rule.MayRefuse) || isByRule(err) }
	switch i := slices.IndexFunc(s.Earlier.Rules, isOutdated); {
	case i >= 0:
		return reason.Reason{Code: reason.RuleChanges, About: s.Earlier.Rules[i].String()}
	case err == nil:
		return nil
	case isForWantOfPermission(err) && !s.IsOwnersUser:
		return fmt.Errorf("%w: %w", ErrNotPermitted, err)
	case slices.ContainsFunc(s.Earlier.Created, func(created cluster.Key) bool { return isForWantOf(created, err) }):
		return ErrAwaitsEarlier
	default:
		return err
	}
}
