package policies

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

const maxFileBytes = 1 << 20

// File is the content of a policy file.
//
// +kubebuilder:object:generate=false
type File struct {
	Policies []*FieldPolicy
	Bindings []*FieldPolicyBinding
}

// Read decodes and validates YAML or JSON documents, or a List of them. Its
// error has a line for every fault.
func Read(r io.Reader) (File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(text) > maxFileBytes {
		return File{}, errors.New("larger than the limit of 1 MiB")
	}
	documents, err := splitDocuments(text)
	if err != nil {
		return File{}, err
	}
	var file File
	var faults []error
	for i, document := range documents {
		place := ""
		if len(documents) > 1 {
			place = "document " + strconv.Itoa(i+1) + ": "
		}
		for _, fault := range file.add(document) {
			faults = append(faults, errors.New(place+oneLine(fault.Error())))
		}
	}
	if len(faults) > 0 {
		return File{}, errors.Join(faults...)
	}
	for i, policy := range file.Policies {
		file.Policies[i] = policy.Resolved()
	}
	return file, nil
}

// document is decoded YAML of a shape that is still to be checked.
type document = map[string]any

func splitDocuments(text []byte) ([]document, error) {
	var documents []document
	for chunk, err := range manifest.Documents(bytes.NewReader(text)) {
		if err != nil {
			return nil, err
		}
		var list struct {
			Items []document `json:"items"`
		}
		var whole document
		switch err := yaml.UnmarshalStrict(chunk, &whole); {
		case err != nil:
			return nil, fmt.Errorf("not a YAML map: %s", oneLine(err.Error()))
		case whole["kind"] == "List" && yaml.Unmarshal(chunk, &list) == nil:
			documents = append(documents, list.Items...)
		case whole != nil:
			documents = append(documents, whole)
		}
	}
	if len(documents) == 0 {
		return nil, errors.New("holds no FieldPolicy")
	}
	return documents, nil
}

func (f *File) add(source document) field.ErrorList {
	switch source["kind"] {
	case policyKind:
		policy := &FieldPolicy{}
		f.Policies = append(f.Policies, policy)
		return decode(source, policy)
	case bindingKind:
		binding := &FieldPolicyBinding{}
		f.Bindings = append(f.Bindings, binding)
		return decode(source, binding)
	default:
		return field.ErrorList{field.NotSupported(field.NewPath("kind"), source["kind"], []string{policyKind, bindingKind})}
	}
}

func decode(source document, into interface{ Validate() field.ErrorList }) field.ErrorList {
	misshapen := shapeFaults(nil, source, reflect.TypeOf(into).Elem())
	encoded, err := json.Marshal(source)
	if err == nil {
		// The decoder skips values of a wrong type and fills in the rest.
		err = json.Unmarshal(encoded, into)
	}
	if err != nil && len(misshapen) == 0 {
		return field.ErrorList{field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())}
	}
	// A skipped value is not reported again as a missing one.
	skipped := map[string]bool{}
	for _, fault := range misshapen {
		skipped[fault.Field] = true
	}
	return append(misshapen, slices.DeleteFunc(into.Validate(), func(fault *field.Error) bool { return skipped[fault.Field] })...)
}

// oneLine keeps a file's own keys from breaking the list of faults or steering a terminal.
func oneLine(message string) string {
	return printable.Text(strings.ReplaceAll(message, "\n  ", " "))
}

// Binds reports whether one of the bindings names the policy.
func (f File) Binds(policyName string) bool {
	return slices.ContainsFunc(f.Bindings, func(binding *FieldPolicyBinding) bool { return binding.Spec.PolicyName == policyName })
}
