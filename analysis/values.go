package analysis

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// valuesOf returns what the policy asks for of a change's old and new value.
func (j *judgement) valuesOf(change *ownership.Change) (before, after string) {
	isItem := strings.HasPrefix(change.Path[len(change.Path)-1], "[")
	switch {
	case j.asksForValues(change.Path):
		before, after = change.Old, change.New
	case isItem && len(j.spec.LogValuesOf) > 0:
		before, after = j.askedMembers(change.Path, change.Old), j.askedMembers(change.Path, change.New)
	}
	if (before != "" || after != "") && change.MayBeSecret() {
		return "", ""
	}
	return before, after
}

// askedMembers cuts a list item down to the members that the policy asks for, such as a container's image.
func (j *judgement) askedMembers(path ownership.Path, item string) string {
	value, err := rawjson.Index(item)
	if err != nil {
		return ""
	}
	var members []string
	for key, member := range value.Pairs() {
		if j.asksForValues(append(slices.Clip(path), "."+key.Str())) && !member.IsEmpty() {
			members = append(members, key.Text+":"+member.Text)
		}
	}
	if len(members) == 0 {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (j *judgement) asksForValues(path ownership.Path) bool {
	if j.spec.LogValues || len(j.spec.LogValuesOf) == 0 {
		return j.spec.LogValues
	}
	if j.valuePaths == nil {
		j.valuePaths = pattern.NewPaths(j.spec.LogValuesOf)
	}
	return j.valuePaths.Covers(path)
}
