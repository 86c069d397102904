package ready

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestALogThatBreaksOffLosesAndRepeatsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var log string
		var want, got []string
		for i, now := 0, epoch; i < 30; i++ {
			now = now.Add(time.Duration(random.IntN(2)) * time.Millisecond)
			want = append(want, fmt.Sprint("line ", i/3))
			log += now.Format(time.RFC3339Nano) + " " + want[i] + "\n"
		}
		var followed tail
		show := func(line string) { got = append(got, line) }
		for range 3 {
			broken := io.MultiReader(strings.NewReader(log[:random.IntN(len(log))]), iotest.ErrReader(io.ErrUnexpectedEOF))
			followed.copy(io.NopCloser(broken), show)
		}
		if followed.copy(io.NopCloser(strings.NewReader(log)), show); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestALongLogIsCutShort(t *testing.T) {
	var got []string
	new(tail).copy(io.NopCloser(strings.NewReader(strings.Repeat(epoch.Format(time.RFC3339)+" again\n", 5000))),
		func(line string) { got = append(got, line) })
	if len(got) != maxStreamedLines+1 || !strings.Contains(got[maxStreamedLines], "kubectl logs") {
		t.Errorf("got %d lines, the last %q", len(got), got[len(got)-1])
	}
}

func TestALogGoesOnAfterAnOverlongLine(t *testing.T) {
	var got []string
	stamp := epoch.Format(time.RFC3339) + " "
	log := stamp + strings.Repeat("x", 4*maxLineBytes) + "\n" + stamp + "next\n"
	new(tail).copy(io.NopCloser(strings.NewReader(log)), func(line string) { got = append(got, line) })
	if want := []string{"(a long line is left out)", "next"}; !slices.Equal(got, want) {
		t.Errorf("got %.40q, want %q", got, want)
	}
}
