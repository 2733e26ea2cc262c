package keeper

import (
	"os"
	"sync"
)

const (
	// maxLog is the most that a log holds. Past that, its older half goes.
	maxLog = 1 << 20
	// lastWordsBytes is how much of a job's output is searched for the cause of its failure.
	lastWordsBytes = 600
)

// cappedLog is the output of all the runs of one session or agent.
type cappedLog struct {
	path string
	// mutex guards last, which has only this run's output.
	mutex sync.Mutex
	last  []byte
}

// Write never fails: a full disk, or a log that was removed, must not stop the agent.
func (l *cappedLog) Write(data []byte) (int, error) {
	l.mutex.Lock()
	l.last = tail(append(l.last, tail(data, lastWordsBytes)...), lastWordsBytes)
	l.mutex.Unlock()

	if info, err := os.Stat(l.path); err == nil && info.Size()+int64(len(data)) > maxLog {
		before, _ := os.ReadFile(l.path)
		_ = os.WriteFile(l.path, tail(append(before, data...), maxLog/2), 0o600)
	} else if file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(data)
		_ = file.Close()
	}
	return len(data), nil
}

func (l *cappedLog) lastWords() []byte {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.last
}

func tail(data []byte, length int) []byte { return data[max(len(data)-length, 0):] }
