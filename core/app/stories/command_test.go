package stories

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"handoffwatch/core/app"
	"handoffwatch/core/service/board"
	"handoffwatch/core/service/delivery"
	"handoffwatch/core/store"
)

// stepCommand gives the rig's default board a command, which notes each step that take accepts.
func (r *rig) stepCommand(take func(heardStep) error) (command *delivery.Command, ran *[]string) {
	ran = new([]string)
	command = &delivery.Command{Account: r.key.Account, Serves: theDefault, Awaited: true}
	command.Run = func(_ context.Context, input []byte) error {
		var step heardStep
		if err := errors.Join(json.Unmarshal(input, &step), take(step)); err != nil {
			return err
		}
		*ran = append(*ran, step.TaskID+" "+step.Action)
		return nil
	}
	r.app = app.New(app.Config{Items: r.items, Clock: r.clock.Now, Command: command})
	return command, ran
}

func TestACommandsDeliveryOfFormat2IsStillRun(t *testing.T) {
	r, failure := onSQLite(t), errors.New("exit status 1")
	command, ran := r.stepCommand(func(heardStep) error { return failure })
	r.watch(0, stalled)
	records := store.Records{Items: r.items}
	query := store.Query{Partition: store.AccountPartition(r.key.Account), Prefix: "log#"}
	items, err := records.Query(t.Context(), at(0), query)
	same(t, []any{err, len(items)}, []any{nil, 2})
	meta, err := records.Open(t.Context(), at(0), items[1], nil)
	same(t, err, nil)
	var batch store.Batch
	batch.Put(meta, object{"board": "default", "status": "retrying", "kind": "command", "steps": []int{0}, "attempts": 1})
	same(t, records.Commit(t.Context(), at(0), &batch), nil)

	failure = nil
	r.sweep(2)
	command.Drain()
	same(t, *ran, []string{"A nudge"})
	same(t, r.deliveries(2), []string{"delivered"})
}

func TestAStepThatWasSnoozedWhileItWaitedIsDropped(t *testing.T) {
	r := onSQLite(t)
	person := r.rival()
	_, ran := r.stepCommand(func(heardStep) error {
		_, err := person.try(1, "snooze", object{"task_id": "B", "minutes": 60})
		return err
	})
	r.watch(0, list(job("A", "ada", -93), job("B", "bo", -92), job("C", "cy", -91)))
	same(t, *ran, []string{"A nudge", "C nudge"})
	same(t, r.deliveries(1), []string{"delivered", "dropped", "delivered"})
}

func TestAQuestionThatWasDroppedIsAskedAgainIfItsTaskComesBack(t *testing.T) {
	r, unheld := onSQLite(t), list(job("A", "", -90))
	command, ran := r.stepCommand(func(heardStep) error { return nil })
	command.Finished = func(context.Context, string, string) bool { return true }
	same(t, r.watch(0, unheld).Findings[0].Delivery, "dropped")
	command.Finished = nil
	r.watch(61, unheld)
	same(t, strings.Join(*ran, ", "), "A ask_person")
}

func theDefault(name string) bool { return name == board.DefaultName }
