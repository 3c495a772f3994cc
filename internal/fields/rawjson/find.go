package rawjson

import "strings"

// Find follows map keys to a string in text that Index refuses: it may be cut
// off or too deep. The value is absent if the text ends first.
func Find(text string, keys ...string) Value {
	// The first matched keys lead to the map at depth matched+1.
	depth, matched := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth <= matched {
				return Value{}
			}
		case '"':
			start := i
			i = closingQuote(text, i)
			if i == len(text) || depth != matched+1 || text[start+1:i] != keys[matched] {
				continue
			}
			value, isKey := strings.CutPrefix(strings.TrimSpace(text[i+1:]), ":")
			value = strings.TrimSpace(value)
			if isKey && matched == len(keys)-1 {
				return leadingString(value)
			} else if isKey && strings.HasPrefix(value, "{") {
				matched++
			}
		}
	}
	return Value{}
}

func leadingString(text string) Value {
	if end := closingQuote(text, 0); strings.HasPrefix(text, `"`) && end < len(text) {
		return Value{Text: text[:end+1]}
	}
	return Value{}
}
