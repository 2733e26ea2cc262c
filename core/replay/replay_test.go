package replay

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"handoffwatch/core/ladder"
	"handoffwatch/core/service/board"
	"handoffwatch/core/task"
	"handoffwatch/core/tracker"
)

var start = time.Date(2027, time.March, 2, 9, 0, 0, 0, time.UTC)

func at(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }

func versionAt(minutes int, tasks ...task.Task) version {
	return version{Version: tracker.Version{Tasks: tasks}, commit: commit{at: at(minutes)}}
}

func play(policy ladder.Policy, versions ...version) *Result {
	g := newGame(Options{Policy: policy, Every: 30 * time.Minute})
	for _, v := range versions {
		g.advance(v)
	}
	return g.finish()
}

func drawTask(t *rapid.T, ids []string, now int) task.Task {
	link := rapid.SampledFrom(append(slices.Clone(ids), make([]string, 2*len(ids))...))
	row := task.Task{
		ID: rapid.SampledFrom(ids).Draw(t, "id"), Parent: link.Draw(t, "parent"), UpdatedAt: at(now - rapid.IntRange(0, 200).Draw(t,
			"age")),
		Assignee: rapid.SampledFrom([]string{"", "", "ada", "bo"}).Draw(t, "assignee"),
		Status: rapid.SampledFrom([]task.Status{
			task.Open, task.Open, task.InProgress, task.InProgress, task.Done, task.Done, task.Cancelled, task.NeedReview, task.Blocked,
		}).Draw(t, "status"),
	}
	if blocker := link.Draw(t, "blocker"); blocker != "" {
		row.BlockedBy = []string{blocker}
	}
	if rapid.IntRange(0, 9).Draw(t, "timeless") == 9 {
		row.UpdatedAt = time.Time{}
	}
	return row
}

func TestAChildWithNoTimeIsSeenAlthoughItsParentIsInTheBacklog(t *testing.T) {
	parent := task.Task{ID: "a", Status: task.Open, UpdatedAt: at(0), Parent: "a", BlockedBy: []string{"c"}}
	child := task.Task{ID: "b", Status: task.Done, Parent: "a", BlockedBy: []string{"a"}}
	begun := task.Task{ID: "d", Status: task.InProgress, UpdatedAt: at(0), Parent: "a", BlockedBy: []string{"a"}}
	got := play(ladder.DefaultPolicy(), versionAt(0, parent, child), versionAt(1, parent, child, begun), versionAt(120, parent, child, begun))
	if len(got.Steps) == 0 || !got.Steps[0].At.Equal(at(60)) {
		t.Errorf("got %+v", got.Steps)
	}
}

func TestLeavingTasksOutChangesNoStep(t *testing.T) {
	ids := []string{"a", "b", "c", "d", "e", "f", "g"}
	rapid.Check(t, func(t *rapid.T) {
		policy := ladder.DefaultPolicy()
		policy.Backup, policy.MaxWait = "cy", 4*time.Hour
		policy.DefaultHolder = rapid.SampledFrom([]string{"", "crew"}).Draw(t, "default holder")
		policy.RequireVerification = rapid.IntRange(0, 4).Draw(t, "verification") == 4
		var versions []version
		var tasks []task.Task
		now := 0
		for range 25 {
			row := drawTask(t, ids, now)
			tasks = append(slices.DeleteFunc(slices.Clone(tasks), func(old task.Task) bool { return old.ID == row.ID }), row)
			versions = append(versions, versionAt(now, tasks...))
			now += rapid.IntRange(0, 200).Draw(t, "gap")
		}
		whole := player{policy: policy, log: newLog(time.UTC)}
		for call, i := start, 0; !call.After(versions[len(versions)-1].at); call = call.Add(30 * time.Minute) {
			for i+1 < len(versions) && !versions[i+1].at.After(call) {
				i++
			}
			whole.call(versions[i].Tasks, call)
		}
		got := play(policy, versions...)
		if diff := cmp.Diff(whole.log.steps, got.Steps) + cmp.Diff(whole.totals, got.Totals); diff != "" {
			t.Fatalf("(-whole lists +replay):\n%s", diff)
		}
	})
}

func TestStallsDaysAndOtherStallTimes(t *testing.T) {
	a := task.Task{ID: "A", Status: task.InProgress, Assignee: "ada", UpdatedAt: at(0)}
	b := task.Task{ID: "B", Status: task.InProgress, UpdatedAt: at(870)}
	done := task.Task{ID: "A", Status: task.Done, Assignee: "ada", UpdatedAt: at(200)}
	got := play(ladder.DefaultPolicy(), versionAt(0, a), versionAt(200, done), versionAt(870, done, b), versionAt(990, done, b))
	want := &Result{
		Versions: 4, From: at(0), To: at(990), Totals: Totals{Stalled: 2, StepCounts: counts(2, 2), Recovered: 1}, QuietSpells: 1,
		Steps: []Step{
			{at(60), "A", ladder.Nudge, "ada", ladder.ReasonSilent, ""}, {at(120), "A", ladder.Nudge, "ada", ladder.ReasonSilent, ""},
			{at(180), "A", ladder.AskPerson, "", ladder.ReasonSilent, ladder.WhyNoBackup},
			{at(930), "B", ladder.AskPerson, "", ladder.ReasonSilent, ladder.WhyNoAssignee},
		},
		Days: []Day{{"2027-03-02", counts(2, 1), 1}, {"2027-03-03", counts(0, 1), 1}},
		LongestStalls: []Stall{
			{"A", "", "ada", ladder.ReasonSilent, at(60), at(210), false}, {"B", "", "", ladder.ReasonSilent, at(930), at(990), true},
		},
		StallTimes: []StallTime{{30, counts(2, 2)}, {60, counts(2, 2)}, {120, counts(1, 1)}, {240, counts(0, 0)}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheSuggestionCovers95PercentOfQuietSpells(t *testing.T) {
	for count, want := range map[int]int{19: 0, 20: 190, 40: 380} {
		var before, after []task.Task
		for i := 1; i <= count; i++ {
			before = append(before, task.Task{ID: fmt.Sprint(i), Status: task.InProgress, UpdatedAt: at(-1000)})
			after = append(after, task.Task{ID: fmt.Sprint(i), Status: task.Done, UpdatedAt: at(10*i - 1000)})
		}
		// None of these is a quiet spell: nobody held it, it had a reason to wait, or it never moved again.
		for _, other := range []task.Task{
			{ID: "backlog", Status: task.Open}, {ID: "review", Status: task.NeedReview, Assignee: "ada"},
			{ID: "waiter", Status: task.InProgress, BlockedBy: []string{"backlog"}},
		} {
			other.UpdatedAt = at(-9000)
			before = append(before, other)
			other.UpdatedAt = at(0)
			after = append(after, other)
		}
		abandoned := task.Task{ID: "abandoned", Status: task.InProgress, UpdatedAt: at(-9000)}
		got := play(ladder.DefaultPolicy(), versionAt(0, append(before, abandoned)...), versionAt(30, append(after, abandoned)...))
		if got.QuietSpells != count || got.SuggestedStallMinutes != want {
			t.Errorf("%d spells: got %d minutes from %d, want %d", count, got.SuggestedStallMinutes, got.QuietSpells, want)
		}
	}
}

func counts(nudges, asked int) board.StepCounts {
	return board.StepCounts{Nudges: nudges, Asked: asked}
}
