package rehearsals

import (
	"regexp"
	"slices"
	"strings"
)

// conflict is one that the API server named to the real owner.
type conflict struct {
	path, manager string
}

var (
	conflictsOfManager = regexp.MustCompile(`conflicts? with "([^"]+)"[^:]*:((?: \..*|(?:\n- \..*)+))`)
	conflictPath       = regexp.MustCompile(`(?m) (\..*)$`)
)

// conflictsOn reads them from the owner's message, in which Helm joins the objects' errors with &&.
func (f *failures) conflictsOn(name string) (conflicts []conflict) {
	for part := range strings.SplitSeq(f.text, " && ") {
		if !strings.Contains(part, name+" ") {
			continue
		}
		for _, match := range conflictsOfManager.FindAllStringSubmatch(part, -1) {
			for _, path := range conflictPath.FindAllStringSubmatch(match[2], -1) {
				// fieldwatch names a Secret's key where its value is stored.
				conflicts = append(conflicts, conflict{path: strings.Replace(path[1], ".stringData.", ".data.", 1), manager: match[1]})
			}
		}
	}
	return conflicts
}

// isWithin reports whether a path is another, or lies inside it.
func isWithin(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func conflictsOver(conflicts []conflict, path, manager string) bool {
	return slices.ContainsFunc(conflicts, func(c conflict) bool { return c.manager == manager && isWithin(c.path, path) })
}
