package outlook

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// mergeItems drops a finding that has no write of its own, if the manager's finding on a path around or inside it accounts for it.
// A scan lists an item whole or by its fields, depending on whether the owner has a part in it.
func mergeItems(findings []Prediction) []Prediction {
	isUnlogged := func(f Prediction) bool { return f.Write == nil && !f.isWholeObject() && f.Outlook != Fight }
	if !slices.ContainsFunc(findings, isUnlogged) {
		return findings
	}
	type place struct{ manager, path string }
	// at and inside have the index of the last event that a finding at, or inside, a place accounts for.
	at, inside := map[place]int{}, map[place]int{}
	for _, f := range findings {
		manager, until := f.accountsFor()
		own := place{manager: manager, path: f.Path}
		at[own] = max(at[own], until+1)
		for _, outer := range pathsAround(f.Path) {
			around := place{manager: manager, path: outer}
			inside[around] = max(inside[around], until+1)
		}
	}
	return slices.DeleteFunc(findings, func(f Prediction) bool {
		if !isUnlogged(f) {
			return false
		}
		isAccountedFor := func(outer string) bool {
			return strings.HasSuffix(outer, "]") && at[place{manager: f.Manager, path: outer}] > f.latest().Index
		}
		return inside[place{manager: f.Manager, path: f.Path}] > f.latest().Index ||
			slices.ContainsFunc(pathsAround(f.Path), isAccountedFor)
	})
}

// accountsFor returns the manager that the case stands for, and the index of the last event in which it does, or -1.
func (c *Case) accountsFor() (manager string, until int) {
	manager, until = c.Manager, -1
	if c.Sighting != nil {
		manager, until = c.Sighting.Entry.Name, c.Sighting.Scan.Index
	}
	switch {
	case c.Write == nil:
		return manager, until - 1 // Two findings from one scan are two facts.
	case c.end.kind == takenBack:
		return manager, c.end.by.Index
	case c.handedOver != nil:
		return manager, c.handedOver.Index
	default:
		return manager, until
	}
}

func pathsAround(path string) (paths []string) {
	end := 0
	for _, step := range record.Steps(path) {
		end += len(step)
		if end < len(path) {
			paths = append(paths, path[:end])
		}
	}
	return paths
}

// mergeMaps makes one finding of the fields of a map that came or went in one piece, such as a probe, if their outlooks agree.
func mergeMaps(findings []Prediction) []Prediction {
	type wholeMap struct {
		Who
		path  string
		index int
	}
	members := map[wholeMap][]*Prediction{}
	for i := range findings {
		// An added list item is a fact of its own.
		field, index := findings[i].source()
		if field != nil && field.Whole != "" && (field.Change == analysis.Removed || !strings.HasSuffix(field.Path, "]")) {
			key := wholeMap{Who: findings[i].Who, path: field.Whole, index: index}
			members[key] = append(members[key], &findings[i])
		}
	}
	for key, fields := range members {
		if speaker := speakerFor(fields); speaker != nil {
			merged := *speaker
			for _, finding := range fields {
				finding.Case = nil
			}
			merged.Path, merged.Fields = key.path, len(fields)
			*speaker = merged
		}
	}
	return slices.DeleteFunc(findings, func(finding Prediction) bool { return finding.Case == nil })
}

// source returns the record's field that the case rests on, if any, and its event's index.
func (c *Case) source() (*record.ListedField, int) {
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
func speakerFor(fields []*Prediction) *Prediction {
	voters := slices.DeleteFunc(slices.Clone(fields), func(finding *Prediction) bool {
		field, _ := finding.source()
		return field.Unheld
	})
	if len(voters) == 0 {
		voters = fields
	}
	if len(fields) < 2 || slices.ContainsFunc(voters, func(finding *Prediction) bool { return finding.Outlook != voters[0].Outlook }) {
		return nil
	}
	return voters[0]
}
