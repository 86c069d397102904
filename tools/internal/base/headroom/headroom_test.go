package headroom

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func awaitPercent(t *testing.T, what string, wanted func(percent uint64) bool) {
	t.Helper()
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		runtime.GC()
		if metrics.Read(sample); wanted(sample[0].Value.Uint64()) {
			return
		}
	}
	t.Fatalf("with %s, the collector stays at %d%%", what, sample[0].Value.Uint64())
}

// The limit on a render's memory counts garbage too, so a large heap must get no more room than usual.
func TestOnlyASmallHeapGetsRoom(t *testing.T) {
	adjust(0) // The initialiser does nothing where GOGC is set.
	large := make([]byte, 2*room)
	awaitPercent(t, "a large heap", func(percent uint64) bool { return percent == usual })
	runtime.KeepAlive(large)
	awaitPercent(t, "a small heap", func(percent uint64) bool { return percent > 4*usual })
}
