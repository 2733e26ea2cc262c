package process

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// stillActive is the exit code of a process that has none yet.
const stillActive = 259

func look(id int) (status, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return status{}, errGone
	}
	if err != nil {
		return status{}, err
	}
	defer func() { _ = windows.CloseHandle(handle) }() // It was only looked at.

	var code uint32
	if windows.GetExitCodeProcess(handle, &code) == nil && code != stillActive {
		return status{}, errGone
	}
	var created, unused windows.Filetime
	var basic windows.PROCESS_BASIC_INFORMATION
	program := make([]uint16, windows.MAX_LONG_PATH)
	length := uint32(len(program))
	err = errors.Join(
		windows.GetProcessTimes(handle, &created, &unused, &unused, &unused),
		windows.QueryFullProcessImageName(handle, 0, &program[0], &length),
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil),
	)
	return status{
		started: fmt.Sprint(created.Nanoseconds()),
		program: filepath.Base(windows.UTF16ToString(program)),
		parent:  int(basic.InheritedFromUniqueProcessId),
	}, err
}

func space() string { return "windows" }

func commandLine(id int) []string {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return nil
	}
	defer func() { _ = windows.CloseHandle(handle) }() // It was only looked at.
	// The text follows its header, which points to it. At this size it is never on a stack, which could move.
	line := new(struct {
		windows.NTUnicodeString
		_ [1 << 17]uint16
	})
	size := uint32(unsafe.Sizeof(*line))
	if windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(line), size, nil) != nil {
		return nil
	}
	words, _ := windows.DecomposeCommandLine(line.String()) // What cannot be split is not known.
	return words
}
