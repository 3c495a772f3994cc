package history

import (
	"hash/maphash"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// share empties the keys that an Event or its object has, and returns the one copy of what is left.
func (s *Store) share(r *record.Record) *record.Record {
	r.Time = time.Time{}
	r.OwnerApplied = time.Time{}
	r.Folded = record.Folded{}
	r.Count = 0
	r.Message = ""
	r.Cluster = ""
	r.ClusterID = ""
	r.ScanID = ""
	r.Component = ""
	r.Namespace = ""
	r.Name = ""
	r.UID = ""
	r.ResourceVersion = ""
	r.RequestUID = ""
	r.Level = ""
	r.ScanTotals, r.Totals = nil, nil

	key := s.hash(r)
	if s.shared[key] == nil {
		s.shared[key] = r
	} else if s.shared[key] != r {
		r.Release()
	}
	return s.shared[key]
}

// hash covers every key that share leaves, which TestSharingLosesNoKey checks. Encoding the record instead would double a report's time.
func (s *Store) hash(r *record.Record) uint64 {
	var h hasher
	h.SetSeed(s.seed)
	h.texts(string(r.Event), string(r.Reason), r.Policy, r.APIVersion, r.Kind, string(r.OwnerReverts), string(r.Operation), r.Subresource,
		string(r.OwnerMethod), r.PropagationPolicy, r.User, r.Manager, string(r.Overlap), r.ResetCause, r.PausedBy, string(r.LiftedBy),
		string(r.Alert), string(r.Severity), r.MovedFrom, r.MovedTo)
	h.texts(r.Groups...)
	h.flags(r.OwnerAbsent, r.TrackingReset, r.MarkerRemoved, r.LastManifestLost, r.OwnerFails, r.MayBeOwner)
	h.fields(r.FieldCount, r.Fields)
	if r.Holdings != nil {
		h.texts(string(r.Status))
		h.flags(r.OwnerPresent, r.Saved, r.Paused)
		for i := range r.Managers {
			m := &r.Managers[i]
			h.texts(m.Name, m.Operation, m.Subresource, string(m.OwnerReverts))
			maphash.WriteComparable(&h.Hash, m.Time.Unix())
			h.fields(m.FieldCount, m.Fields)
			h.attribution(m.Attribution)
		}
	}
	return h.Sum64()
}

type hasher struct{ maphash.Hash }

func (h *hasher) texts(texts ...string) {
	for _, text := range texts {
		_, _ = h.WriteString(text) // A hash never fails.
		_ = h.WriteByte(0xff)      // No UTF-8 text has these two.
	}
	_ = h.WriteByte(0xfe)
}

func (h *hasher) flags(flags ...bool) {
	for _, flag := range flags {
		var bit byte
		if flag {
			bit = 1
		}
		_ = h.WriteByte(bit)
	}
}

func (h *hasher) fields(count int, fields []record.ListedField) {
	maphash.WriteComparable(&h.Hash, [2]int{count, len(fields)})
	for i := range fields {
		f := &fields[i]
		h.texts(f.Path, string(f.Change), string(f.Overlap), f.Whole, f.APIVersion, string(f.Kept))
		h.texts(f.Others...)
		h.texts(f.HeldBy...)
		h.flags(f.Exclusive, f.Unheld, f.Released, f.ToOwner)
	}
}

func (h *hasher) attribution(a *record.Attribution) {
	if a == nil {
		return
	}
	h.texts(a.Users...)
	h.texts(a.LastUser, string(a.UsersGap))
	h.flags(a.UsersComplete)
	for _, writer := range a.Writers {
		h.texts(writer.User, writer.ImpersonatedBy, writer.Session)
		maphash.WriteComparable(&h.Hash, writer.Time.UnixNano())
	}
}
