package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"rules_k8s_stack/e2e/testbazel"
)

// Bazel reads //shop.apply as a package of that name, not as //shop:shop.apply.
var verbAsPackage = regexp.MustCompile(`//[\w/]+\.(show|resolve|diff|create|apply|replace|delete|describe)\b`)

func TestVerbTargetsAreWrittenAsBazelTakesThem(t *testing.T) {
	texts := map[string]string{"applier --help": helpOf(t, "applier").text}
	for _, verb := range helpOf(t, "applier").commands {
		texts["applier "+verb+" --help"] = helpOf(t, "applier", verb).text
	}
	for _, name := range pages(t) {
		text, err := os.ReadFile(filepath.Join(testbazel.Checkout(t), name))
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	for where, text := range texts {
		for _, label := range verbAsPackage.FindAllString(text, -1) {
			t.Errorf("%s has %s; write //PACKAGE:NAME.VERB", where, label)
		}
	}
}
