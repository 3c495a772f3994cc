package report

import (
	"regexp"
	"slices"
	"strings"
)

// A Kyma module's objects name their Manifest, NAMESPACE/KYMA-MODULE-HASH, whose name is cut at 62 characters.
const manifestNameLength = 62

var (
	leadingUUID  = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}-`)
	trailingHash = regexp.MustCompile(`-\d*$`)
)

// kymaAndModule returns what is left of a Manifest's name without its hash, and whether the Kyma's name could be cut off too.
func kymaAndModule(component string) (rest string, isModule bool) {
	_, name, namespaced := strings.Cut(component, "/")
	if !namespaced || (!trailingHash.MatchString(name) && len(name) < manifestNameLength) {
		return "", false
	}
	name = trailingHash.ReplaceAllString(name, "")
	return leadingUUID.ReplaceAllString(name, ""), leadingUUID.MatchString(name)
}

// moduleOf returns what the distinct components of a group have in common, or "".
func moduleOf(components []string) string {
	var common []string
	certain := len(components) > 1
	for i, component := range components {
		rest, isModule := kymaAndModule(component)
		words := strings.Split(rest, "-")
		slices.Reverse(words)
		certain = certain || isModule
		if i == 0 {
			common = words
		}
		shared := 0
		for shared < min(len(common), len(words)) && common[shared] == words[shared] {
			shared++
		}
		common = common[:shared]
	}
	if len(components) == 1 && !certain {
		return components[0]
	}
	slices.Reverse(common)
	return strings.Join(common, "-")
}

// ModulesOf returns the names, besides its own, by which a filter picks a component. One of them is the module that a group shows.
func ModulesOf(component string) (modules []string) {
	rest, isModule := kymaAndModule(component)
	for rest != "" {
		modules = append(modules, rest)
		if isModule {
			break
		}
		// The Kyma's own name has dashes too, so the module may start after any of them.
		_, rest, _ = strings.Cut(rest, "-")
	}
	return modules
}
