package testapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fieldwatch/fieldwatch/internal/testing/testfields"
)

func (s *Server) get(address Address) (*unstructured.Unstructured, error) {
	if s.objects[address] == nil {
		return nil, apierrors.NewNotFound(address.resource(), address.Name)
	}
	return s.objects[address], nil
}

func (s *Server) list(collection Address, query url.Values) *unstructured.UnstructuredList {
	byLabels, byName := value(labels.Parse(query.Get("labelSelector"))), value(fields.ParseSelector(query.Get("fieldSelector")))
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(collection.Kind.GroupVersion().WithKind(collection.Kind.Kind + "List"))
	for address, object := range s.objects {
		isInCollection := address.Kind == collection.Kind && cmp.Or(collection.Namespace, address.Namespace) == address.Namespace
		if isInCollection && byLabels.Matches(labels.Set(object.GetLabels())) && byName.Matches(fields.Set{"metadata.name": address.Name}) {
			list.Items = append(list.Items, *object)
		}
	}
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return list
}

func (s *Server) delete(address Address, body []byte) (*unstructured.Unstructured, error) {
	var options metav1.DeleteOptions
	must(json.Unmarshal(body, &options))
	object, err := s.get(address)
	if len(options.DryRun) == 0 {
		delete(s.objects, address)
	}
	return object, err
}

func (s *Server) write(request Request, contentType string, query url.Values, body []byte) (*unstructured.Unstructured, error) {
	isApply := types.PatchType(contentType) == types.ApplyYAMLPatchType
	sent, err := s.decode(request, types.PatchType(contentType), body)
	if err != nil {
		return nil, err
	}
	address := Address{Kind: request.Kind, Namespace: request.Namespace, Name: cmp.Or(sent.GetName(), sent.GetGenerateName()+"x")}
	live := s.objects[address]
	if err := s.checkPreconditions(address, sent); err != nil {
		return nil, err
	}
	// The API server looks for the name of a new object last of all.
	isTaken := request.Verb == "create" && live != nil
	if isTaken {
		live = nil
	}
	sent.SetNamespace(address.Namespace)
	kind := testfields.Kind{GroupKind: address.Kind.GroupKind(), Versions: []string{address.Kind.Version}, KeepsNulls: s.KeepsNulls}
	manager := testfields.NewServerOfTypes(kind, descriptions[address.Kind.GroupVersion().String()]().types)
	written, err := manager.Write(live,
		testfields.Request{Object: sent, Manager: query.Get("fieldManager"), Apply: isApply, Force: query.Get("force") == "true"})
	if _, isStatus := errors.AsType[*apierrors.StatusError](err); err != nil && !isStatus {
		err = apierrors.NewInternalError(err) // So the API server answers a manifest that does not fit its schema.
	}
	if err == nil && s.Admit != nil {
		err = s.Admit(written)
	}
	if err == nil && isTaken {
		err = apierrors.NewAlreadyExists(address.resource(), address.Name)
	}
	if err == nil && !request.IsDryRun {
		s.store(address, written)
	}
	return written, err
}

func (s *Server) checkPreconditions(address Address, sent *unstructured.Unstructured) error {
	live := s.objects[address]
	namespace := Address{Kind: schema.FromAPIVersionAndKind("v1", "Namespace"), Name: address.Namespace}
	switch {
	case live == nil && address.Namespace != "" && s.objects[namespace] == nil:
		return apierrors.NewNotFound(namespace.resource(), namespace.Name)
	case live == nil:
		return nil
	case cmp.Or(sent.GetResourceVersion(), live.GetResourceVersion()) != live.GetResourceVersion():
		return apierrors.NewConflict(address.resource(), address.Name, errors.New("the object has been modified"))
	default:
		return nil
	}
}

func (s *Server) store(address Address, object *unstructured.Unstructured) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
	if live := s.objects[address]; live != nil {
		object.SetUID(live.GetUID())
	}
	s.objects[address] = object
}

// decode returns the object that a request sends, or that its patch makes of the live one.
func (s *Server) decode(request Request, patchType types.PatchType, body []byte) (*unstructured.Unstructured, error) {
	if request.Verb == "patch" && patchType != types.ApplyYAMLPatchType {
		live, err := s.get(request.Address)
		if err != nil {
			return nil, err
		}
		if body, err = Patched(live, patchType, body); err != nil {
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	}
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(body)
}

// Patched applies a patch of any type but an apply.
func Patched(live *unstructured.Unstructured, patchType types.PatchType, patch []byte) ([]byte, error) {
	text := value(live.MarshalJSON())
	switch patchType {
	case types.JSONPatchType:
		return value(jsonpatch.DecodePatch(patch)).Apply(text)
	case types.MergePatchType:
		return jsonpatch.MergePatch(text, patch)
	default:
		typed, err := scheme.Scheme.New(live.GroupVersionKind())
		if err != nil {
			typed = &apiextensionsv1.CustomResourceDefinition{}
		}
		return strategicpatch.StrategicMergePatch(text, patch, typed)
	}
}
