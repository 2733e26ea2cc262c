package ladder

// Choices lists the answers as an argument takes them.
func (Choice) Choices() (names []string) {
	for _, choice := range Choices() {
		names = append(names, string(choice))
	}
	return append(names, string(ChoiceResume), string(ChoiceUndo))
}

// Choices lists the states as an argument takes them.
func (AgentState) Choices() []string {
	return []string{
		string(AgentWorking), string(AgentIdle), string(AgentNeedsPerson), string(AgentEnded), string(AgentLimited),
		string(AgentErrored), string(AgentLooping),
	}
}
