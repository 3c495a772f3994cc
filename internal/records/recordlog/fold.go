package recordlog

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// maxFoldBytes bounds the records that are remembered. Past it, new ones are logged one by one.
const maxFoldBytes = 1 << 20

const maxVersionDigits = 20

// Folder holds back the repeats of a record, and emits them as one when its window ends.
type Folder struct {
	window time.Duration
	emit   func(*record.Record)

	mu sync.Mutex
	// open is keyed by the record as JSON, less what differs between repeats.
	// A Record itself would keep the whole review in memory.
	open  map[string]*repeats
	bytes int
}

// NewFolder calls emit with each folded record, from another goroutine.
func NewFolder(window time.Duration, emit func(*record.Record)) *Folder {
	return &Folder{window: window, emit: emit, open: map[string]*repeats{}}
}

// repeats counts the repeats of a record, and has what is particular to the last.
type repeats struct {
	count                       int
	time, ownerApplied          time.Time
	requestUID, resourceVersion string
	record.Folded
	timer *time.Timer
}

func (seen *repeats) add(r *record.Record) {
	seen.count++
	if seen.count == 1 {
		seen.Since = r.Time
	}
	seen.time, seen.ownerApplied = r.Time, r.OwnerApplied
	seen.requestUID = strings.Clone(r.RequestUID)
	seen.resourceVersion = strings.Clone(r.ResourceVersion)
	_, err := strconv.ParseUint(r.ResourceVersion, 10, 64)
	isVersion := err == nil && len(r.ResourceVersion) <= maxVersionDigits
	// The attempts at one write come close together, so the last few versions are enough to recognise one.
	if isVersion && !slices.Contains(seen.ResourceVersions, r.ResourceVersion) {
		seen.Versions++
		if len(seen.ResourceVersions) == record.MaxListedVersions {
			seen.ResourceVersions = slices.Delete(seen.ResourceVersions, 0, 1)
		}
		seen.ResourceVersions = append(seen.ResourceVersions, seen.resourceVersion)
	}
}

// Absorb reports whether the record is a repeat, and so is taken care of.
func (f *Folder) Absorb(r *record.Record) bool {
	if f.window <= 0 {
		return false
	}
	stable := *r
	stable.Time = time.Time{}
	stable.OwnerApplied = time.Time{}
	stable.RequestUID = ""
	stable.ResourceVersion = ""
	key := stable.Line()

	f.mu.Lock()
	defer f.mu.Unlock()
	if seen := f.open[key]; seen != nil {
		seen.add(r)
		return true
	}
	if f.bytes+len(key) <= maxFoldBytes {
		f.bytes += len(key)
		f.open[key] = &repeats{timer: time.AfterFunc(f.window, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.close(key)
		})}
	}
	return false
}

func (f *Folder) close(key string) {
	seen := f.open[key]
	if seen == nil {
		return
	}
	seen.timer.Stop()
	delete(f.open, key)
	f.bytes -= len(key)
	if seen.count > 0 {
		r, _ := record.Decode([]byte(key)) // The key is a line of our own.
		r.Count = seen.count
		r.Time = seen.time
		r.RequestUID = seen.requestUID
		r.ResourceVersion = seen.resourceVersion
		r.OwnerApplied, r.Folded = seen.ownerApplied, seen.Folded
		f.emit(r)
	}
}

// Flush emits the repeats so far.
func (f *Folder) Flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.open {
		f.close(key)
	}
}
