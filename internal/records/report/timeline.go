package report

import (
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
)

const maxBars = 60

// Timeline counts reviews in equal steps of time, the empty ones too.
type Timeline struct {
	StepSeconds int64 `json:"stepSeconds"`
	Bars        []Bar `json:"bars"`
}

// Bar is one step of the timeline.
type Bar struct {
	Start      time.Time `json:"start"`
	Unexpected int       `json:"unexpected"`
	Contested  int       `json:"contested"`
	Reclaimed  int       `json:"reclaimed"`
}

// growth takes the step through 1 s, 5 s, 30 s, 1 min, 5 min, 30 min, 1 h, 6 h and 1 d,
// after which it doubles. Each step is a multiple of the last, so bars merge exactly.
var growth = []int64{5, 6, 2, 5, 6, 2, 6, 4}

// buckets widens its step whenever the records span too many.
type buckets struct {
	widened     int
	step        int64
	first, last int64
	bars        map[int64]*Bar
}

func (b *buckets) add(e *history.Event) {
	second := max(e.Time().Unix(), 0)
	if b.bars == nil {
		b.step = 1
		b.first = second
		b.last = second
		b.bars = map[int64]*Bar{}
	}
	b.first, b.last = min(b.first, second), max(b.last, second)
	for b.last/b.step-b.first/b.step >= maxBars {
		b.widen()
	}
	switch bar := entryOf(b.bars, second/b.step); e.Event {
	case analysis.UnexpectedWrite:
		bar.Unexpected += int(e.Reviews)
	case analysis.Contested:
		bar.Contested += int(e.Reviews)
	default:
		bar.Reclaimed += int(e.Reviews)
	}
}

func (b *buckets) widen() {
	factor := int64(2)
	if b.widened < len(growth) {
		factor = growth[b.widened]
	}
	narrow := b.bars
	b.widened++
	b.step *= factor
	b.bars = map[int64]*Bar{}
	for index, part := range narrow {
		bar := entryOf(b.bars, index/factor)
		bar.Unexpected += part.Unexpected
		bar.Contested += part.Contested
		bar.Reclaimed += part.Reclaimed
	}
}

func (b *buckets) timeline() Timeline {
	timeline := Timeline{StepSeconds: b.step}
	if b.bars == nil {
		return timeline
	}
	for index := b.first / b.step; index <= b.last/b.step; index++ {
		bar := *entryOf(b.bars, index)
		bar.Start = time.Unix(index*b.step, 0).UTC()
		timeline.Bars = append(timeline.Bars, bar)
	}
	return timeline
}
