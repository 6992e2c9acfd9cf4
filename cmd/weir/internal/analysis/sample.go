package analysis

import (
	"bufio"
	"cmp"
	"iter"
	"maps"
	"os"
	"slices"
	"time"

	"weir/cmd/weir/internal/logfile"
)

// The files are read twice. The first pass counts the bytes of each source and each minute.
// The second copies the records of some minutes to a temporary file, on which the policies are tried.

const (
	minute    = int64(time.Minute)
	blockSize = 256 << 10
	// sampleSize is about how many bytes the policies are tried on, unless leastMinutes have more.
	sampleSize, leastMinutes = 32 << 20, 8
	// A live Fluent Bit is taken to read each file once in a slot of time. In a backlog the files take turns of turnSize.
	slot, turnSize = int64(250 * time.Millisecond), 32 << 10
)

// line is a record of a file.
type line struct {
	raw []byte
	// at is its time. One that has none is of the time of the line before.
	at, offset int64
	isTimed    bool
}

// lines yields a file's records. Where no file has times, each megabyte stands for a minute, so that a sample can be taken.
func (a *analyzer) lines(input *logfile.Input, f *file, bytesBefore int64) iter.Seq[line] {
	return func(yield func(line) bool) {
		var at int64
		for block := range input.Blocks(&f.File, blockSize) {
			if first := slices.IndexFunc(block.Records, func(r logfile.Record) bool { return r.At != 0 }); at == 0 && first >= 0 {
				at = block.Records[first].At
			}
			for _, r := range block.Records {
				if at = cmp.Or(r.At, at, a.now.UnixNano()); !a.HasTime {
					at = (1 + (bytesBefore+r.Offset)>>20) * minute
				}
				if !yield(line{block.Chunk[r.Start:r.End], at, r.Offset, r.At != 0}) {
					return
				}
			}
		}
	}
}

// pass yields the records of all files.
func (a *analyzer) pass(input *logfile.Input, activity string) iter.Seq2[*file, line] {
	return func(yield func(*file, line) bool) {
		var files []*logfile.File
		for _, f := range a.files {
			files = append(files, &f.File)
		}
		input.Begin(activity, files)
		var before, offset int64
		for _, f := range a.files {
			before, offset = before+offset, 0
			for l := range a.lines(input, f, before) {
				if offset = l.offset; !yield(f, l) {
					return
				}
			}
		}
	}
}

func (a *analyzer) count() {
	var current, bytes int64
	for f, l := range a.pass(a.input, "reading") {
		if l.at/minute != current {
			a.minutes[current] += float64(bytes)
			current, bytes = l.at/minute, 0
		}
		size := int64(len(l.raw))
		bytes += size
		f.source.Lines, f.source.Bytes = f.source.Lines+1, f.source.Bytes+size
	}
	a.minutes[current] += float64(bytes)
	maps.DeleteFunc(a.minutes, func(_ int64, bytes float64) bool { return bytes == 0 })
	for _, s := range a.Sources {
		s.tenant.Lines, s.tenant.Bytes = s.tenant.Lines+s.Lines, s.tenant.Bytes+s.Bytes
		a.Lines, a.Bytes = a.Lines+s.Lines, a.Bytes+s.Bytes
	}
}

// chooseMinutes returns how many minutes like itself each chosen one stands for. The choice is spread evenly over the bytes, from the
// quietest minute to the busiest, so a storm has its part. The minute before each has the weight 0: it brings the sampler to its state.
func chooseMinutes(bytesOf map[int64]float64, size float64) (weights map[int64]float64, isAll bool) {
	minutes := slices.SortedFunc(maps.Keys(bytesOf), func(a, b int64) int { return cmp.Or(cmp.Compare(bytesOf[a], bytesOf[b]), cmp.Compare(a, b)) })
	var total, squares float64
	for _, m := range minutes {
		total, squares = total+bytesOf[m], squares+bytesOf[m]*bytesOf[m]
	}
	stride := total / float64(max(leastMinutes, int(size/2/(squares/total))))
	weights = map[int64]float64{}
	reached, next := 0.0, stride/2
	for _, m := range minutes {
		for reached += bytesOf[m]; next < reached; next += stride {
			weights[m] += stride / bytesOf[m]
			weights[m-1] += 0
		}
	}
	var chosen float64
	for m := range weights {
		chosen += bytesOf[m]
	}
	if isAll = total <= 2*max(size, chosen); isAll {
		for _, m := range minutes {
			weights[m] = 1
		}
	}
	return weights, isAll
}

// sample is the chosen records, in runs.
type sample struct {
	file *os.File
	runs []run
	size int64
}

// run is records that Fluent Bit would read together, both live and in a backlog.
type run struct {
	file         *file
	start        int64
	size         int32
	isTimed      bool
	at, turn     int64
	minuteWeight float64
}

func (a *analyzer) takeSample() (err error) {
	weights, isAll := chooseMinutes(a.minutes, cmp.Or(a.sampleSize, sampleSize))
	s := &a.sample
	if s.file, err = ScratchFile(); err != nil {
		return err
	}
	out := bufio.NewWriterSize(s.file, blockSize)
	var last run
	var current int64
	var weight float64
	var isChosen bool
	for f, l := range a.pass(&logfile.Input{Console: silent{a.input.Console}}, "finding kinds") {
		if l.at/minute != current {
			current = l.at / minute
			weight, isChosen = weights[current]
		}
		if !isChosen {
			continue
		}
		logfile.Stamp(l.raw, l.at)
		a.see(&a.seen, f.source, l.raw, weight)
		if f != last.file || l.at/slot != last.at/slot || l.offset/turnSize != last.turn || l.isTimed != last.isTimed {
			last = run{file: f, start: s.size, isTimed: l.isTimed, at: l.at, turn: l.offset / turnSize, minuteWeight: weight}
			s.runs = append(s.runs, last)
		}
		r := &s.runs[len(s.runs)-1]
		r.size, r.at, s.size = r.size+int32(len(l.raw)), max(r.at, l.at), s.size+int64(len(l.raw))
		_, _ = out.Write(l.raw) // Flush has the error
	}
	if !isAll {
		a.Sample = &Sample{Bytes: s.size, Minutes: len(weights)}
	}
	return out.Flush()
}

// ScratchFile returns a file that has no name, so it goes when the process does.
func ScratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "weir-analyze-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func (s *sample) sortAsLive() {
	slices.SortFunc(s.runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.start, b.start)) })
}

func (s *sample) sortAsBacklog() {
	slices.SortFunc(s.runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.start, b.start)) })
}
