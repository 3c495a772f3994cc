package record

import "github.com/fieldwatch/fieldwatch/analysis"

// Verb words what a write did to a field.
type Verb struct {
	// OfFields goes before a count, as in "took 2 fields". OfPath goes before a path, as in "overwrote the owner's .spec.replicas".
	OfFields, OfPath string
}

// verbs are tried in order. An empty key fits anything.
var verbs = []struct {
	event   analysis.Event
	change  analysis.Change
	overlap analysis.Overlap
	Verb
}{
	{event: analysis.Reclaimed, Verb: Verb{OfFields: "took back", OfPath: "took back"}},
	{change: analysis.Reassigned, overlap: analysis.Taken, Verb: Verb{OfFields: "changed who holds", OfPath: "reassigned the owner's"}},
	{change: analysis.Reassigned, Verb: Verb{OfFields: "changed who holds", OfPath: "reassigned"}},
	{change: analysis.Removed, overlap: analysis.Taken, Verb: Verb{OfFields: "removed", OfPath: "removed the owner's"}},
	{change: analysis.Modified, overlap: analysis.Taken, Verb: Verb{OfFields: "took", OfPath: "overwrote the owner's"}},
	{overlap: analysis.Taken, Verb: Verb{OfFields: "took", OfPath: "took the owner's"}},
	{overlap: analysis.Shared, Verb: Verb{OfFields: "now shares", OfPath: "now shares"}},
	{change: analysis.Modified, Verb: Verb{OfFields: "changed", OfPath: "changed"}},
}

// VerbOf falls back on the name of the change, such as "added".
func VerbOf(event analysis.Event, change analysis.Change, overlap analysis.Overlap) Verb {
	for _, row := range verbs {
		if fits(row.event, event) && fits(row.change, change) && fits(row.overlap, overlap) {
			return row.Verb
		}
	}
	return Verb{OfFields: string(change), OfPath: string(change)}
}

func fits[Word ~string](key, word Word) bool {
	return key == "" || key == word
}
