package scan

import (
	"io"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// Records is the Output that writes a record for each object, and one at the end.
type Records struct {
	Out io.Writer
}

// Add writes an inventory record.
func (o Records) Add(run *Run, managed Managed) error {
	r := record.OfInventory(managed.Inventory, managed.Attributions...)
	r.Saved = run.Saved
	return o.write(run, r, managed.Listed)
}

// Finish writes the scan-summary.
func (o Records) Finish(run *Run) error {
	return o.write(run, record.OfScan(run.ScanTotals), time.Now())
}

func (o Records) write(run *Run, r *record.Record, at time.Time) error {
	r.Time = at
	r.Cluster = run.Cluster
	r.ClusterID = run.ClusterID
	r.ScanID = run.ID
	_, err := io.WriteString(o.Out, r.Line())
	return err
}
