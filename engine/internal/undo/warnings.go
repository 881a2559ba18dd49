package undo

import (
	"context"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
)

const unchecked = "conflicts cannot all be checked, though each statement still tests its row: "

// warn tells what the script may set off, and what the check for conflicts could not see.
func (j *job) warn(ctx context.Context) error {
	if j.isLive {
		return nil
	}
	warnings, err := j.blindSpots(ctx)
	if err != nil {
		return err
	}
	if j.Skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("later changes overwrote %d of the selected ones, which are left out: the script's comments list them", j.Skipped))
	}
	for _, t := range j.targets {
		warnings = append(warnings, j.triggerWarnings(t)...)
	}
	for _, warning := range warnings {
		if err := j.statement.Warn(warning); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) blindSpots(ctx context.Context) (warnings []string, _ error) {
	if len(j.window.Snapshot.Series()) > 1 {
		warnings = append(warnings, unchecked+"only the logs of the server that made the selected changes are searched")
	}
	notices, err := j.onward.Snapshot.Notices(ctx, func(n *decoder.Notice) bool {
		return n.Kind != decoder.Repeated && (n.Table.Schema == "" || slices.ContainsFunc(j.targets, func(t *target) bool { return apply.Covers(n.Table, t.name) }))
	})
	for _, n := range notices {
		warnings = append(warnings, unchecked+n.Message())
	}
	return warnings, err
}

func (j *job) triggerWarnings(t *target) (warnings []string) {
	format := "the script's %ss on %s would fire its trigger %s, so it will stop: drop the trigger while it runs, or pass --fire-triggers"
	if j.FireTriggers {
		format = "the script's %ss on %s will fire its trigger %s: leave what that wrote the first time out of the condition"
	}
	for _, trigger := range t.triggers {
		for kind := range t.does {
			if trigger.Event == kind.String() {
				warnings = append(warnings, fmt.Sprintf(format, kind, t.name, trigger.Name))
			}
		}
	}
	return warnings
}
