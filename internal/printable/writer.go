package printable

import (
	"bytes"
	"io"
)

// Writer is Lines for a stream. It holds back the last line until its line break comes.
type Writer struct {
	out     io.Writer
	partial []byte
}

// NewWriter returns a writer that passes whole lines on to out.
func NewWriter(out io.Writer) *Writer {
	return &Writer{out: out}
}

func (w *Writer) Write(text []byte) (int, error) {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end == 0 {
		w.partial = append(w.partial, text...)
		return len(text), nil
	}
	_, err := io.WriteString(w.out, Lines(string(w.partial)+string(text[:end])))
	w.partial = append(w.partial[:0], text[end:]...)
	return len(text), err
}
