// Package manifest reads Kubernetes objects as people save them: YAML or JSON,
// single or in lists, one at a time. Its errors never quote a value, which may be a Secret's.
package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// maxFileBytes bounds what a caller that keeps every object has to hold.
const maxFileBytes = 256 << 20

// ErrNoObjects is for a text with nothing but comments and empty documents.
var ErrNoObjects = errors.New("holds no Kubernetes objects")

var (
	errFileTooLarge = errors.New("larger than the limit of 256 MiB; save it in parts")
	errNotKubectls  = errors.New("not the YAML or JSON that kubectl get -o yaml|json saves")
)

// startsAsJSON tells JSON from YAML's flow style by the quotes around the first key.
var startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?(\{\s*["}]|\])`)

// Read calls visit with each valid object, as compact JSON. It carries on past
// an object that is not valid, and returns the first fault with its place.
func Read(source io.Reader, visit func(rawjson.Value)) error {
	r := reader{visit: visit}
	rest, err := r.readJSON(bufio.NewReader(textOf(source)))
	if err == nil {
		err = r.readYAML(rest)
	}
	switch {
	case r.fault != nil:
		return r.fault
	case err == nil && r.documents == 0:
		return ErrNoObjects
	default:
		return err
	}
}

// textOf decodes a file by its byte order mark, within the limit on size.
func textOf(source io.Reader) io.Reader {
	text := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return &limitedReader{source: text, left: maxFileBytes, tooLarge: errFileTooLarge}
}

// ReadText reads a whole file, so that one past the limit is refused before any of it is parsed.
func ReadText(source io.Reader) ([]byte, error) {
	return io.ReadAll(textOf(source))
}

// DecodeJSON reads a file that fieldwatch has written, and that a person may have saved again.
func DecodeJSON(source io.Reader, into any) error {
	text, err := ReadText(source)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, into)
	if syntax, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		return fmt.Errorf("it is not JSON, or is cut off, at byte %d", syntax.Offset)
	} else if misfit, isMisfit := errors.AsType[*json.UnmarshalTypeError](err); isMisfit {
		return fmt.Errorf("%s has the wrong type", cmp.Or(misfit.Field, "the whole of it"))
	} else if err != nil {
		return errors.New("it is not the JSON that fieldwatch wrote")
	}
	return nil
}

type reader struct {
	visit     func(rawjson.Value)
	documents int
	fault     error
}

// readJSON reads for as long as the text goes on as JSON, and returns the rest.
func (r *reader) readJSON(text *bufio.Reader) (io.Reader, error) {
	if head, _ := text.Peek(text.Size()); !startsAsJSON.Match(head) { // A short text is no fault, and a broken one fails again.
		return text, nil
	}
	decoder := NewDecoder(text)
	for decoder.PeekKind() == '{' || decoder.PeekKind() == '[' {
		err := r.readDocument(decoder)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("%w: syntax error at byte %d", errNotKubectls, syntax.ByteOffset)
		} else if err != nil {
			return nil, err
		}
	}
	return io.MultiReader(bytes.NewReader(decoder.UnreadBuffer()), text), nil
}

func (r *reader) readDocument(decoder *jsontext.Decoder) error {
	r.documents++
	// The items of the API's own lists have no kind. The list says it, perhaps after them.
	kindless, items := map[int]rawjson.Value{}, 0
	rest, isList, err := EachItem(decoder, func(item rawjson.Value) error {
		items++
		if item.IsMap() && item.Get("kind").Absent() {
			kindless[items] = item
		} else {
			r.offer(item, items)
		}
		return nil
	})
	if err == nil && !isList {
		r.offer(rest, 0)
	}
	for n := 1; n <= items && len(kindless) > 0; n++ {
		if item, found := kindless[n]; found {
			r.offer(withKindOf(rest, item), n)
		}
	}
	return err
}

func (r *reader) offer(object rawjson.Value, item int) {
	switch err := validate(object); {
	case err == nil:
		r.visit(object)
	case r.fault != nil:
	case item == 0:
		r.fault = fmt.Errorf("document %d: %w", r.documents, err)
	default:
		r.fault = fmt.Errorf("document %d, item %d: %w", r.documents, item, err)
	}
}

// limitedReader fails where io.LimitedReader would pretend that the text ends.
type limitedReader struct {
	source   io.Reader
	left     int
	tooLarge error
}

func (l *limitedReader) Read(into []byte) (int, error) {
	if l.left < 0 {
		return 0, l.tooLarge
	}
	n, err := l.source.Read(into)
	l.left -= n
	return n, err
}
