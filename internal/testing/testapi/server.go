// Package testapi is an API server in memory, for tests that need no cluster. It writes through
// Kubernetes' own field manager. It has no defaults and no validation but what a test gives it.
package testapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Server may be used from several goroutines.
type Server struct {
	// Intercept, if set, may answer a request with an error, as authorization or a broken server would.
	Intercept func(Request) error
	// Admit, if set, may change or refuse what a write would store, as defaults, admission and validation do.
	Admit func(*unstructured.Unstructured) error
	// KeepsNulls stores them, as a custom kind without a schema does.
	KeepsNulls bool

	mutex    sync.Mutex
	objects  map[Address]*unstructured.Unstructured
	version  int
	requests []Request
}

// Address names an object, or with an empty Name a collection.
type Address struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

// Request is one about objects. Its Verb is spelt as in a Role.
type Request struct {
	Address
	Verb     string
	IsDryRun bool
}

// New returns a server without objects.
func New() *Server {
	return &Server{objects: map[Address]*unstructured.Unstructured{}}
}

// Config leads to the server, and to no network.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: "http://api.invalid", Transport: s, QPS: -1}
}

// Requests returns all that there have been.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// RoundTrip answers a request.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	answer, err := s.answer(request)
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	if err != nil {
		failure, isStatus := errors.AsType[*apierrors.StatusError](err)
		if !isStatus {
			return nil, err
		}
		status := failure.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		answer = status
		recorder.WriteHeader(int(status.Code))
	}
	err = json.NewEncoder(recorder).Encode(answer)
	return recorder.Result(), err
}

func (s *Server) answer(request *http.Request) (any, error) {
	path := strings.Trim(request.URL.Path, "/")
	if answer := discovery(path); answer != nil {
		return answer, nil
	}
	address, isServed := addressOf(path)
	if !isServed {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, path)
	}
	var body []byte
	if request.Body != nil {
		body = value(io.ReadAll(request.Body))
	}
	query := request.URL.Query()
	parsed := Request{Address: address, Verb: verbOf(request.Method, address), IsDryRun: query.Has("dryRun")}
	if s.Intercept != nil {
		if err := s.Intercept(parsed); err != nil {
			return nil, err
		}
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests = append(s.requests, parsed)
	switch parsed.Verb {
	case "list":
		return s.list(address, query), nil
	case "get":
		return s.get(address)
	case "delete":
		return s.delete(address, body)
	default:
		return s.write(parsed, request.Header.Get("Content-Type"), query, body)
	}
}

func verbOf(method string, address Address) string {
	verbs := map[string]string{http.MethodPost: "create", http.MethodPut: "update"}
	if address.Name == "" {
		verbs[http.MethodGet] = "list"
	}
	return cmp.Or(verbs[method], strings.ToLower(method))
}

func addressOf(path string) (address Address, isServed bool) {
	for version, names := range served {
		rest, isOfVersion := strings.CutPrefix(path, pathOf(version)+"/")
		parts := strings.Split(rest, "/")
		if isOfVersion && parts[0] == "namespaces" && len(parts) > 2 {
			address.Namespace, parts = parts[1], parts[2:]
		}
		for _, name := range names {
			if kind := schema.FromAPIVersionAndKind(version, name); isOfVersion && resourceOf(kind).Name == parts[0] {
				address.Kind, address.Name = kind, strings.Join(parts[1:], "/")
				return address, true
			}
		}
	}
	return address, false
}

func (a Address) resource() schema.GroupResource {
	return schema.GroupResource{Group: a.Kind.Group, Resource: resourceOf(a.Kind).Name}
}

// Forbidden is what authorization answers.
func (r Request) Forbidden() error {
	return apierrors.NewForbidden(r.resource(), r.Name, errors.New("the user cannot "+r.Verb+" resource"))
}

// Client returns one for an object. It takes the namespace of an object that needs one and names none.
func (s *Server) Client(object *unstructured.Unstructured, namespace string) dynamic.ResourceInterface {
	kind := object.GroupVersionKind()
	resource := dynamic.NewForConfigOrDie(s.Config()).Resource(kind.GroupVersion().WithResource(resourceOf(kind).Name))
	if !isNamespaced(kind.Kind) {
		return resource
	}
	return resource.Namespace(cmp.Or(object.GetNamespace(), namespace))
}
