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
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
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
	// Hook names a pod that has run by then, and that may have changed anything that it has the right to.
	Hook string
	// HookMayDelete is true if the hooks are given the right to delete objects of this kind.
	HookMayDelete bool
}

// Patch returns what the API server would store.
func (s Server) Patch(ctx context.Context, patch shape.Patch) (*unstructured.Unstructured, error) {
	answer, err := s.send(ctx, ownPatch(patch))
	return answer.Stored, err
}

// deleteOptions must have the dry run too, because the API server reads them in place of the URL's.
const deleteOptions = `{"apiVersion": "v1", "kind": "DeleteOptions", "dryRun": ["All"], "propagationPolicy": "Background"}`

// Delete reports whether the API server would delete the object.
func (s Server) Delete(ctx context.Context) error {
	_, err := s.send(ctx, &Request{Verb: http.MethodDelete, Body: []byte(deleteOptions)})
	return err
}

// Creation is what the API server makes of a new object.
type Creation struct {
	// Stored is nil if it has not said.
	Stored      *unstructured.Unstructured
	Undelivered []Undelivered
}

func creationOf(intent Intent, answer Answer) Creation {
	return Creation{Stored: answer.Stored, Undelivered: undelivered(intent.Next, intent.Next, answer)}
}

// Create reports whether the API server would store a new object.
func (s Server) Create(ctx context.Context, intent Intent) (Creation, error) {
	if intent.Next == nil {
		return Creation{}, ErrNoManifest
	}
	if definition := s.Earlier.Definition; definition != nil {
		lenient := intent
		lenient.IsStrict = false
		return Creation{Undelivered: definition.undelivered(intent.Next)}, s.tryRedefined(ctx, intent, intent.Next, lenient.posting())
	}
	s.Earlier.HookMayDelete = false // There is no old object whose deletion could help.
	answer, err := s.send(ctx, intent.creating())
	if apierrors.IsNotFound(err) && slices.Contains(s.Earlier.Created, cluster.NamespaceKey(s.Key.Namespace)) {
		return s.tryElsewhere(ctx, intent)
	}
	return creationOf(intent, answer), err
}

// CreateAnew is Create for an object that the owner deletes first. The API server looks for the name last of all.
func (s Server) CreateAnew(ctx context.Context, intent Intent) (Creation, error) {
	if intent.Next == nil {
		return Creation{}, ErrNoManifest
	}
	intent.IsStrict = intent.refusesUnknownFields()
	s.Earlier.HookMayDelete = false // There is no old object whose deletion could help.
	answer, err := s.send(ctx, intent.posting())
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return creationOf(intent, answer), err
}

// Replace reports whether the API server would take an update.
func (s Server) Replace(ctx context.Context, intent Intent) error {
	_, err := s.send(ctx, intent.sending(http.MethodPut, "", encode(intent.Next)))
	return err
}

// tryElsewhere validates an object whose namespace is yet to be made in one that every cluster has.
func (s Server) tryElsewhere(ctx context.Context, intent Intent) (Creation, error) {
	s.Key.Namespace = metav1.NamespaceDefault
	s.IsOwnersUser = false
	intent.Next = intent.Next.DeepCopy()
	intent.Next.SetNamespace(s.Key.Namespace)
	switch elsewhere, err := s.CreateAnew(ctx, intent); {
	case err == nil:
		return Creation{Undelivered: elsewhere.Undelivered}, ErrAwaitsEarlier
	case IsRefusal(err) && isByAdmission(err):
		return Creation{}, reason.Reason{Code: reason.RefusedElsewhere, Message: Explain(err, intent.Next)}
	default:
		return Creation{}, err
	}
}

// tryRedefined validates an object by its kind's next definition. The API server has the present one, so only its admission is asked.
func (s Server) tryRedefined(ctx context.Context, intent Intent, result *unstructured.Unstructured, lenient *Request) error {
	if err := s.Earlier.Definition.validate(result, intent); err != nil {
		return err
	}
	s.Earlier.Hook = "" // The run has its own definition.
	_, err := s.send(ctx, lenient)
	isByValidation := IsRefusal(err) && !isByAdmission(err) && !isByDeadWebhook(err)
	if err == nil || isByValidation || errors.Is(err, cluster.ErrNotServed) {
		return ErrAwaitsEarlier
	}
	return err
}

func (s Server) send(ctx context.Context, request *Request) (Answer, error) {
	answer, err := s.DryRunner.DryRun(ctx, s.Key, s.APIVersion, request)
	return answer, s.marked(err)
}

// marked tells the answers that say nothing about the owner's write.
func (s Server) marked(err error) error {
	isOutdated := func(rule ChangedRule) bool { return (err == nil && rule.MayRefuse) || isByRule(err) }
	switch i := slices.IndexFunc(s.Earlier.Rules, isOutdated); {
	case i >= 0:
		return reason.Reason{Code: reason.RuleChanges, About: s.Earlier.Rules[i].String()}
	case err == nil:
		return nil
	case isForWantOfPermission(err) && (!s.IsOwnersUser || NamesDryRunAccount(err.Error())):
		return fmt.Errorf("%w: %w", ErrNotPermitted, err)
	case s.isForWantOfCreated(err):
		return ErrAwaitsEarlier
	case s.hookMayMend(err):
		return mendableRefusal{hook: s.Earlier.Hook, refusal: err}
	default:
		return err
	}
}

func (s Server) isForWantOfCreated(err error) bool {
	return slices.ContainsFunc(s.Earlier.Created, func(created cluster.Key) bool {
		return (created.Namespace == "" || created.Namespace == s.Key.Namespace) && isForWantOf(created, err)
	})
}

// hookMayMend knows two jobs of a hook: to upgrade a CRD, and to delete an object with a field that cannot change.
func (s Server) hookMayMend(err error) bool {
	isByValidation := s.Earlier.Hook != "" && IsRefusal(err) && isOfValidation(err)
	return isByValidation && (!kinds.IsBuiltIn(s.Key.GroupKind) || (s.Earlier.HookMayDelete && isOfImmutableField(err)))
}

// mendableRefusal is a refusal that the owner may not get, because a hook runs first. It does not wrap it, so it counts as none.
type mendableRefusal struct {
	hook    string
	refusal error
}

func (m mendableRefusal) Error() string { return m.hook + " may put a refusal right" }
