package printable

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" 世界 \n`: `plain "é" 世界 \n`,
		"\x1b[2J\t\n":     `\u001b[2J\u0009\u000a`,
		"\x7f\u009b":      `\u007f\u009b`,
		"a\u202eb":        `a\u202eb`,
		"\U000e0041":      `\udb40\udc41`,
		"\x9b":            `\ufffd`,
	} {
		assert.Equal(t, want, Text(text))
	}
}

func TestTextKeepsTheMeaningOfJSON(t *testing.T) {
	const text = "\u009b\u202e\U000e0041"
	var decoded string
	require.NoError(t, json.Unmarshal([]byte(Text(`"`+text+`"`)), &decoded))
	assert.Equal(t, text, decoded)
}

func BenchmarkText(b *testing.B) {
	line := strings.Repeat(`"path":".spec.replicas",`, 40)
	for b.Loop() {
		Text(line)
	}
}
