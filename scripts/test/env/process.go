package env

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Process is a server that we started, on loopback.
type Process struct {
	*exec.Cmd
	// LogPath is the file that it writes to. Unlike a pipe, it has a line by the time of the reply that follows it.
	LogPath string

	cancel context.CancelFunc
	ended  chan struct{}
}

// Launch runs a command in dir, with no variables but these, and waits until it listens at each of the addresses.
func Launch(ctx context.Context, dir string, variables, addresses []string, command ...string) (*Process, error) {
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &Process{Cmd: exec.CommandContext(ctx, command[0], command[1:]...), LogPath: log.Name(), cancel: cancel, ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = dir, log, log
	p.Env = append([]string{}, variables...)
	// On this signal a server also ends the processes that it started.
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) }
	p.WaitDelay = 5 * time.Second
	if err := errors.Join(p.Start(), log.Close()); err != nil {
		cancel()
		return nil, err
	}
	go func() {
		_ = p.Wait() // It never ends well: it is told to stop.
		close(p.ended)
	}()
	for _, address := range addresses {
		for !listening(ctx, address) {
			select {
			case <-p.ended:
				cancel()
				said, err := os.ReadFile(p.LogPath)
				return nil, errors.Join(fmt.Errorf("%s did not start:\n%s", command[0], said), err)
			case <-time.After(5 * time.Millisecond):
			}
		}
	}
	return p, nil
}

// Stop ends the process, and waits for that.
func (p *Process) Stop() {
	p.cancel()
	<-p.ended
}

func listening(ctx context.Context, address string) bool {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	return err == nil && connection.Close() == nil
}

// FreeAddresses returns so many different addresses on loopback, at which nothing listened just now.
func FreeAddresses(ctx context.Context, count int) (addresses []string, err error) {
	for range count {
		listener, listenErr := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
