package record

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxRememberedBytes bounds the text that a Reader keeps for each key.
const maxRememberedBytes = 1 << 20

// Reader decodes the records of one log. Most of those repeat an earlier record's message, groups and fields,
// so it decodes each such value once; see BenchmarkReader. The records then share their lists of texts, which must not be changed.
type Reader struct {
	// keys hides three of the record's keys with its own.
	keys struct {
		Record
		Message remembered[string]        `json:"msg"`
		Groups  remembered[[]string]      `json:"groups"`
		Fields  remembered[[]ListedField] `json:"fields"`
	}
}

// Read gives the record that Decode gives.
func (d *Reader) Read(line []byte) (*Record, error) {
	r := spare.Get().(*Record)
	d.keys.Record = Record{Fields: r.Fields[:0]}
	d.keys.Message.value = ""
	d.keys.Groups.value = nil
	d.keys.Fields.value = nil
	err := json.Unmarshal(line, &d.keys, lenient)
	*r = d.keys.Record
	r.Message = d.keys.Message.value
	r.Groups = d.keys.Groups.value
	r.Fields = append(r.Fields, d.keys.Fields.value...)
	return r, r.finishDecoding(line, err)
}

// remembered has the value that was decoded last, and the earlier ones by their text.
type remembered[T any] struct {
	value   T
	earlier map[string]T
	bytes   int
}

func (m *remembered[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	// So many values show that this key does not repeat in this log, and looking for them would only cost time.
	if m.bytes > maxRememberedBytes {
		m.earlier = nil
		m.value = *new(T)
		return json.UnmarshalDecode(decoder, &m.value)
	}
	text, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	var isKnown bool
	m.value, isKnown = m.earlier[string(text)]
	if isKnown {
		return nil
	}
	if err := json.Unmarshal(text, &m.value, lenient); err != nil {
		return err
	}
	if m.earlier == nil {
		m.earlier = map[string]T{}
	}
	m.earlier[string(text)] = m.value
	m.bytes += len(text)
	return nil
}
