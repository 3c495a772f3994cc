package preview

import (
	"io"

	"github.com/fieldwatch/fieldwatch/internal/records/auditlog"
)

// AddUsers reads an audit log, and gives each field that another manager holds the users of that manager's entry.
func (p *Previews) AddUsers(paths []string, stdin io.Reader) auditlog.Summary {
	var search auditlog.Search
	for _, object := range p.Objects {
		for i := range object.Fields {
			field := &object.Fields[i]
			if !field.isForeign {
				continue
			}
			entry := auditlog.EntryKey{
				Manager:     field.Holder.Manager,
				Operation:   field.Holder.Operation,
				Subresource: field.Holder.Subresource,
			}
			if field.Holder.Time != nil {
				entry.Time = field.Holder.Time.UTC()
			}
			field.Attribution = search.Ask(object.audited, entry)
		}
	}
	return search.Run(paths, stdin)
}
