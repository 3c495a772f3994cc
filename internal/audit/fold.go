package audit

import (
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// maxFoldBytes bounds the records that are remembered. Past it, new ones are logged one by one.
const maxFoldBytes = 1 << 20

// folder holds back the repeats of a record, and emits them as one when its window ends.
type folder struct {
	window time.Duration
	emit   func(*Record)

	mu sync.Mutex
	// open is keyed by the record as JSON, less what differs between repeats.
	// A Record itself would keep the whole review in memory.
	open  map[string]*repeats
	bytes int
}

// repeats counts the repeats of a record, and has what is particular to the last.
type repeats struct {
	count                       int
	time                        time.Time
	requestUID, resourceVersion string
	timer                       *time.Timer
}

// absorb reports whether the record is a repeat, and so is taken care of.
func (f *folder) absorb(record *Record) bool {
	if f.window <= 0 {
		return false
	}
	stable := *record
	stable.Time, stable.RequestUID, stable.ResourceVersion = time.Time{}, "", ""
	encoded, err := json.Marshal(&stable)
	if err != nil {
		return false
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if seen := f.open[string(encoded)]; seen != nil {
		seen.count++
		seen.time, seen.requestUID, seen.resourceVersion = record.Time, strings.Clone(record.RequestUID), strings.Clone(record.ResourceVersion)
		return true
	}
	if key := string(encoded); f.bytes+len(key) <= maxFoldBytes {
		f.bytes += len(key)
		f.open[key] = &repeats{timer: time.AfterFunc(f.window, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.close(key)
		})}
	}
	return false
}

func (f *folder) close(key string) {
	seen := f.open[key]
	if seen == nil {
		return
	}
	seen.timer.Stop()
	delete(f.open, key)
	f.bytes -= len(key)
	var record Record
	if seen.count > 0 && json.Unmarshal([]byte(key), &record) == nil {
		record.Count, record.Time, record.RequestUID, record.ResourceVersion = seen.count, seen.time, seen.requestUID, seen.resourceVersion
		f.emit(&record)
	}
}

func (f *folder) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.open {
		f.close(key)
	}
}
