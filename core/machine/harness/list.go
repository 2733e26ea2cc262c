package harness

// TaskList is a list of tasks that a harness keeps for a session.
type TaskList struct {
	// Folder holds a file for each task. It is made with the first one.
	Folder string `json:"folder"`
	// Prefix tells this list's tasks from another's. It is "" for a list that the user named.
	Prefix string `json:"prefix,omitzero"`
}

// TaskID is the id that one of the list's tasks has on the board.
func (l TaskList) TaskID(id string) string {
	if l.Prefix == "" {
		return id
	}
	return l.Prefix + ":" + id
}

// ShortID is the first 8 characters of a session's id. A UUID of version 7 begins with its time,
// which sessions of one minute share, so there it is the last 8.
func ShortID(session string) string {
	const length, uuidLength, versionAt = 8, 36, 14
	id := []rune(session)
	if len(id) == uuidLength && id[versionAt] == '7' {
		return string(id[len(id)-length:])
	}
	return string(id[:min(len(id), length)])
}
