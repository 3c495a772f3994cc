package render

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/report"
)

// JSON writes a value as one document.
func JSON(out io.Writer, value any) error {
	lines := printable.NewWriter(out)
	err := json.MarshalWrite(lines, value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	_, endErr := io.WriteString(lines, "\n")
	return cmp.Or(err, endErr)
}

// CSV writes a row for each finding.
func CSV(out io.Writer, r *report.Report) error {
	buffered := bufio.NewWriter(out)
	rows := csv.NewWriter(buffered)
	// A failure shows at the end.
	_ = rows.Write(strings.Fields("cluster clusterID policy component kind namespace name path manager user " +
		"change overlap old new count first last surviving restartsPods outlook evidence"))
	for _, f := range r.Findings {
		row := []string{
			f.Cluster,
			f.ClusterID,
			f.Policy,
			f.Component,
			f.Kind,
			f.Namespace,
			f.Name,
			f.Path,
			f.Manager,
			f.User,
			string(f.Change),
			string(f.Overlap),
			*cmp.Or(f.Old, new("")),
			*cmp.Or(f.New, new("")),
			strconv.Itoa(f.Count),
			csvTime(f.First),
			csvTime(f.Last),
			strconv.FormatBool(f.Surviving),
			strconv.FormatBool(f.RestartsPods),
			string(f.Outlook),
			strings.Join(f.Evidence, " "),
		}
		for i := range row {
			row[i] = csvText(row[i])
		}
		_ = rows.Write(row)
	}
	rows.Flush()
	return cmp.Or(rows.Error(), buffered.Flush())
}

// csvText keeps a spreadsheet from taking a cell for a formula, also where it splits cells at semicolons.
func csvText(cell string) string {
	parts := strings.Split(printable.Text(cell), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, ` "`); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func csvTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return cellTime(at)
}
