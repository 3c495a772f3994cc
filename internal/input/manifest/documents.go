package manifest

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"regexp"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// maxDocumentBytes is a limit because a YAML document is decoded whole, into about 30 times its size.
const maxDocumentBytes = 8 << 20

var (
	errDocumentTooLarge = errors.New("a YAML document is larger than the limit of 8 MiB; " +
		"save it as JSON, with kubectl get -o json, which is read an object at a time")
	// otherBreaks end a document too. Kubernetes' splitter misses them, and its decoder silently drops all that follows.
	otherBreaks = regexp.MustCompile(`(?m)(\r---|(^|\r)\.\.\.)(\s|$)`)
)

// Documents yields the text of each YAML document, within the limits on size and aliases. An error is the last thing that it yields.
func Documents(text io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		limited := &limitedReader{source: text, tooLarge: errDocumentTooLarge}
		chunks := utilyaml.NewYAMLReader(bufio.NewReader(limited))
		var aliases aliasBudget
		for {
			limited.left = maxDocumentBytes
			chunk, err := chunks.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && limited.left < 0 {
				err = errDocumentTooLarge
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, part := range otherBreaks.Split(string(chunk), -1) {
				document := []byte(part)
				if err := aliases.spend(document); !yield(document, err) || err != nil {
					return
				}
			}
		}
	}
}
