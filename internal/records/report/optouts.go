package report

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

// OptOut is a write after which a namespace or an object was no longer watched.
type OptOut struct {
	*ObjectRef
	outlook.Who
	Time time.Time `json:"time"`
}

// addOptOuts passes over the filters by writer and outlook, because an opt-out hides everyone's later writes.
func (b *builder) addOptOuts(source *history.ObjectHistory, object *ObjectRef) {
	for i := range source.Events {
		if e := &source.Events[i]; e.Event == analysis.OptedOut && e.Fate.Counts() {
			b.OptOuts = append(b.OptOuts, OptOut{ObjectRef: object, Who: outlook.WhoWrote(e).Spelled(), Time: e.Time()})
		}
	}
}
