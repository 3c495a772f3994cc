package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var (
	errRunTogether = errors.New("has several of kubectl's outputs run together; put a line of --- between them")
	syntaxLine     = regexp.MustCompile(`yaml: (line \d+):`)
	topLevelKind   = regexp.MustCompile(`(?m)^kind: `)
)

func (r *reader) readYAML(text io.Reader) error {
	for document, err := range Documents(text) {
		if _, badSeparator := errors.AsType[utilyaml.YAMLSyntaxError](err); badSeparator {
			return fmt.Errorf("%w: text follows the --- after document %d", errNotKubectls, r.documents+1)
		} else if err != nil {
			return err
		}
		if err := r.readYAMLDocument(document); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readYAMLDocument(document []byte) error {
	// The decoder keeps only the last of each key, and so only the last output.
	if len(topLevelKind.FindAll(document, 2)) > 1 {
		return errRunTogether
	}
	converted, err := yaml.YAMLToJSON(document)
	if err != nil {
		if line := syntaxLine.FindStringSubmatch(err.Error()); line != nil {
			return fmt.Errorf("%w: syntax error at %s of document %d", errNotKubectls, line[1], r.documents+1)
		}
		return fmt.Errorf("%w: document %d cannot be decoded", errNotKubectls, r.documents+1)
	}
	if string(converted) == "null" {
		return nil
	}
	return r.readDocument(NewDecoder(bytes.NewBuffer(converted)))
}
