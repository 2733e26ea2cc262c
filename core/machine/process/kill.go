package process

import (
	"errors"
	"os"
)

// Kill ends the process. It leaves alone one that has only its id.
func (p Process) Kill() error {
	if p.Started == "" || Find(p.ID) != p {
		return errors.New("its process cannot be found")
	}
	found, err := os.FindProcess(p.ID)
	if err != nil {
		return err
	}
	return found.Kill()
}
