package claim

import (
	"fmt"
	"testing"
)

func TestAnObjectRemembersTwelveEarlierManifests(t *testing.T) {
	var annotations map[string]string
	for _, hash := range "abcdefghijklmnk" {
		annotations = map[string]string{HashAnnotation: string(hash), EarlierAnnotation: Earlier(annotations, string(hash))}
	}
	if got := fmt.Sprint(Hashes(annotations)); got != "[k n m l j i h g f e d c b]" {
		t.Errorf("got %s", got)
	}
}
