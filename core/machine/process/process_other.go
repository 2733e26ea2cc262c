//go:build !linux && !darwin && !windows

package process

import "errors"

func look(int) (status, error) { return status{}, errors.ErrUnsupported }

func space() string { return "" }

func commandLine(int) []string { return nil }
