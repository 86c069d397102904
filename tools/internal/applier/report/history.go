package report

import (
	"cmp"
	"fmt"
	"strconv"

	"rules_k8s_stack/tools/internal/applier/decide"
	"rules_k8s_stack/tools/internal/applier/event"
)

// History prints a timeline, then the images that each one deployed.
func (p *Printer) History(revisions []event.Revision) {
	rows := [][]string{{"REVISION", "WHEN", "WHO", "COMMIT", "OUTCOME", "CHANGED"}}
	images := [][]string{{}, {"REVISION", "IMAGE"}}
	for _, revision := range revisions {
		number, changed := cmp.Or(revision.Run, strconv.Itoa(revision.Revision)), cmp.Or(decide.ListSome(revision.Units, 3), "-")
		if revision.Restores > 0 {
			changed = fmt.Sprintf("back to %d: %s", revision.Restores, changed)
		} else if revision.RestoresRun != "" {
			changed = fmt.Sprintf("back to %s: %s", revision.RestoresRun, changed)
		}
		if len(revision.BrokeFreezes) > 0 {
			changed += " (broke a freeze)"
		}
		rows = append(rows, []string{number, revision.When, revision.Who, commitOf(revision), revision.Outcome, changed})
		for _, image := range revision.Images {
			images = append(images, []string{number, image})
		}
	}
	if p.Table(rows); len(images) > 2 {
		p.Table(images)
	}
}

func commitOf(revision event.Revision) string {
	short := fmt.Sprintf("%.12s", revision.Commit)
	if revision.Dirty {
		return short + "-dirty"
	}
	return cmp.Or(short, "-")
}
