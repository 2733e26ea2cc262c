package board

// Named is the argument of a tool that works on one board.
type Named struct {
	Board string `json:"board" arg:"board" default:"default" doc:"Name under which a list's ladders and cooldowns are kept. Use one name for each list."`
}

// Only is the argument of a tool that shows every board unless it is given one.
type Only struct {
	Board string `json:"board" arg:"board" doc:"Only this board."`
}

// Via says who gets the call of a reassign.
type Via string

// Choices lists the two.
func (Via) Choices() []string { return []string{"caller", viaBackup} }
