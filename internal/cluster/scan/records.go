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
func (o Records) Add(result *Result, managed Managed) error {
	r := record.OfInventory(managed.Inventory, managed.Attributions...)
	r.Saved = result.Saved
	return o.write(result, r, managed.Listed)
}

// Finish writes the scan-summary.
func (o Records) Finish(result *Result) error {
	return o.write(result, record.OfScan(result.ScanTotals), time.Now())
}

func (o Records) write(result *Result, r *record.Record, at time.Time) error {
	r.Time = at
	r.Cluster = result.Cluster
	r.ClusterID = result.ClusterID
	r.ScanID = result.ID
	_, err := io.WriteString(o.Out, r.Line())
	return err
}
