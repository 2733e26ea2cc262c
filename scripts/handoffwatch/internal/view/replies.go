package view

import (
	"strings"

	"handoffwatch/core/service/agents"
	"handoffwatch/core/service/answers"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Answer prints what follows from the person's answer.
func Answer(out *screen.Screen, result *answers.Result) {
	out.Say("%s", strings.Join(result.AroundUntil(), screen.Moment(result.Until)))
	if result.Call != nil {
		out.Heading("Add this to your tracker, with the marker in the title")
		trackerCall(out, result.Call)
	}
	Warnings(out, result.Warnings)
}

// CheckIn prints an agent's messages, with the ids that acknowledge them.
func CheckIn(out *screen.Screen, result *agents.Result) {
	out.Say("Checked in: %s. Check in again in %d seconds.", screen.Count(len(result.Messages), "message"), result.NextCheckInSeconds)
	for _, message := range result.Messages {
		out.Item("%s", message.Message)
		if message.Call != nil {
			trackerCall(out, message.Call)
		}
		out.Line("    To acknowledge it: --ack %s", message.ID)
	}
	Warnings(out, result.Warnings)
}
