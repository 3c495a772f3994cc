package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// maxDocumentBytes is a limit because a YAML document is decoded whole, into about 30 times its size.
const maxDocumentBytes = 8 << 20

var (
	errDocumentTooLarge = errors.New("a YAML document is larger than the limit of 8 MiB; save it as JSON, with kubectl get -o json, which is read an object at a time")
	errRunTogether      = errors.New("has several of kubectl's outputs run together; put a line of --- between them")
	syntaxLine          = regexp.MustCompile(`yaml: (line \d+):`)
	topLevelKind        = regexp.MustCompile(`(?m)^kind: `)
)

func (r *reader) readYAML(text io.Reader) error {
	limited := &limitedReader{source: text, tooLarge: errDocumentTooLarge}
	documents := utilyaml.NewYAMLReader(bufio.NewReader(limited))
	var aliases AliasBudget
	for {
		limited.left = maxDocumentBytes
		document, err := documents.Read()
		switch _, badSeparator := errors.AsType[utilyaml.YAMLSyntaxError](err); {
		case errors.Is(err, io.EOF):
			return nil
		case badSeparator:
			return fmt.Errorf("%w: text follows the --- after document %d", errNotKubectls, r.documents+1)
		case err != nil:
			return err
		case limited.left < 0:
			return errDocumentTooLarge
		}
		if err := aliases.Spend(document); err != nil {
			return err
		}
		if err := r.readYAMLDocument(document); err != nil {
			return err
		}
	}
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
