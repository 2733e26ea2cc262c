package frame

import (
	"io"
	"os"

	"handoffwatch/core/args"
	"handoffwatch/core/machine/boardfile"
	"handoffwatch/scripts/handoffwatch/internal/screen"
)

// Interactive reports whether standard input is a terminal.
func (s *Session) Interactive() bool { return screen.IsTerminal(s.In) }

// ReadInput reads a file, or standard input for "-", up to the limit of a tool's input.
func (s *Session) ReadInput(name string) ([]byte, error) {
	input := s.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, boardfile.Unreadable(InputName(name), err)
		}
		defer func() { _ = file.Close() }() // It was only read.
		input = file
	}
	data, err := io.ReadAll(io.LimitReader(input, args.MaxBytes+1))
	if err != nil {
		return nil, boardfile.Unreadable(InputName(name), err)
	}
	if len(data) > args.MaxBytes {
		return nil, args.TooLarge()
	}
	return data, nil
}

// InputName is what messages call a file, or "-".
func InputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

// Input names a command's input: its one word, or else a pipe. It never waits for typing.
func (s *Session) Input(words []string) (name string, given bool) {
	if len(words) > 0 {
		return words[0], true
	}
	return "-", !s.Interactive()
}
