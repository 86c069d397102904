// Package headroom makes the program that imports it collect garbage less often while its heap is small.
//
// A render or a deploy keeps a few megabytes and discards many times that, so by default it would spend
// a third of its time collecting. The work is done in an initialiser, and the package imports
// only the standard library, so that it comes before the libraries whose own initialisers allocate.
package headroom

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// room is about how many bytes a small heap may grow by between two collections.
	room = 32 << 20
	// smallest is the runtime's least heap, which it scales by the percentage too.
	smallest = 4 << 20
	// usual is the runtime's own percentage.
	usual = 100
)

func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		adjust(0)
	}
}

// adjust sets the percentage for so many live bytes, and does so again after the next collection.
func adjust(live uint64) {
	debug.SetGCPercent(max(usual, int(usual*room/(live+smallest))))
	runtime.AddCleanup(new([64]byte), func(sample []metrics.Sample) {
		metrics.Read(sample)
		adjust(sample[0].Value.Uint64())
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
