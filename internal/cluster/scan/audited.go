package scan

import (
	"io"

	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
)

// Audited is an Output that holds back the objects with unexpected entries, until an audit log has named their users.
type Audited struct {
	Output
	search  auditlog.Search
	waiting []Managed
}

// Add passes on at once an object that has no such entry.
func (a *Audited) Add(result *Result, managed Managed) error {
	if len(managed.Entries) == 0 {
		return a.Output.Add(result, managed)
	}
	object := auditlog.TargetOf(managed.Source, managed.Resource.Resource)
	for _, entry := range managed.Entries {
		asked := auditlog.EntryKey{Manager: entry.Manager, Operation: entry.Operation, Subresource: entry.Subresource, Time: entry.Time}
		managed.Attributions = append(managed.Attributions, a.search.Ask(object, asked))
	}
	a.waiting = append(a.waiting, managed)
	return nil
}

// ReadLog passes on the objects that were held back. Call it after the scan, and before Finish.
func (a *Audited) ReadLog(result *Result, paths []string, stdin io.Reader) (auditlog.Summary, error) {
	summary := a.search.Run(paths, stdin)
	for _, managed := range a.waiting {
		if err := a.Output.Add(result, managed); err != nil {
			return summary, err
		}
	}
	return summary, nil
}
