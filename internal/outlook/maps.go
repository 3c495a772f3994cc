package outlook

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// mergeWholeMaps makes one finding of the fields of a map that came or went in one piece, such as a probe, if their outlooks agree.
func mergeWholeMaps(findings []Finding) []Finding {
	type wholeMap struct {
		Who
		path  string
		index int
	}
	var members map[wholeMap][]*Finding
	for i := range findings {
		if field, index := findings[i].source(); field != nil && isPartOfWhole(field) {
			if members == nil {
				members = map[wholeMap][]*Finding{}
			}
			key := wholeMap{findings[i].Who, field.Whole, index}
			members[key] = append(members[key], &findings[i])
		}
	}
	for key, fields := range members {
		if first := speakerFor(fields); first != nil {
			merged := *first
			for _, finding := range fields {
				finding.Case = nil
			}
			merged.Path, merged.Fields = key.path, len(fields)
			*first = merged
		}
	}
	return slices.DeleteFunc(findings, func(finding Finding) bool { return finding.Case == nil })
}

// isPartOfWhole leaves out added list items, each of which is a fact of its own.
func isPartOfWhole(field *record.Field) bool {
	return field.Whole != "" && (field.Change == analysis.Removed || !strings.HasSuffix(field.Path, "]"))
}

// source returns the record's field that the case rests on, if any, and its event's index.
func (c *Case) source() (*record.Field, int) {
	switch {
	case c.Write != nil:
		return c.Write.Field, c.Write.Index
	case c.Sighting != nil:
		return c.Sighting.Field, c.Sighting.Scan.Index
	case c.end.by != nil:
		return c.end.by.Field, c.end.by.Index
	default:
		return nil, 0
	}
}

// speakerFor returns the finding that stands for all, or nil. The defaults in a
// removed map were nobody's, and come back with the rest, so they have no say.
func speakerFor(fields []*Finding) (speaker *Finding) {
	if len(fields) < 2 {
		return nil
	}
	isDefault := func(finding *Finding) bool { field, _ := finding.source(); return field.Unheld }
	for _, finding := range fields {
		switch {
		case isDefault(finding) && slices.ContainsFunc(fields, func(other *Finding) bool { return !isDefault(other) }):
		case speaker == nil:
			speaker = finding
		case finding.Outlook != speaker.Outlook:
			return nil
		}
	}
	return speaker
}
