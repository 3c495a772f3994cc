package report

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fieldwatch/fieldwatch/internal/record"
)

// maxLineBytes is far above a record's 16 kB, for the lines of lifecycle-manager's detector.
const maxLineBytes = 4 << 20

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Read adds the lines of one log. Logs may come in any order.
func (t *Tally) Read(log io.Reader) error {
	lines := bufio.NewReaderSize(transform.NewReader(log, unicode.BOMOverride(transform.Nop)), maxLineBytes)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			t.skip(&t.input.TooLong)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			t.readLine(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (t *Tally) readLine(line []byte) {
	// Whatever kubectl or a runtime puts in front has no brace.
	start := bytes.IndexByte(line, '{')
	if start < 0 {
		t.input.Skipped++
		return
	}
	line = line[start:]
	rec, err := record.Decode(line)
	switch {
	case rec.Schema > record.Schema && rec.Event != "":
		t.skip(&t.input.NewerSchema)
	case err == nil && rec.Schema == record.Schema && !rec.Time.IsZero() && t.add(rec):
	case bytes.Contains(line, []byte(detectorMessage)):
		if t.addDetectorLine(line) != nil {
			t.skip(&t.input.Broken)
		}
	case rec.Schema == record.Schema:
		t.skip(&t.input.Broken)
	default:
		t.input.Skipped++
	}
}

func (t *Tally) skip(cause *int) {
	t.input.Skipped++
	*cause++
}
