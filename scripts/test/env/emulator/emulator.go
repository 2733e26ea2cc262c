// Package emulator runs a built Lambda under AWS's runtime interface emulator, on loopback.
package emulator

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"

	"handoffwatch/scripts/test/env"
)

const (
	program = "github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie"
	version = "v0.0.0-20261030222936-bef5c4ba774d"
)

// Function is one Lambda, and its emulator. Its program starts with the first invocation, and takes one at a time.
type Function struct {
	*env.Process
	url string
}

// Launch returns a function that runs in dir until it is stopped. The variables are the whole of its environment.
func Launch(ctx context.Context, dir, binary string, variables ...string) (f *Function, err error) {
	// It is built apart from our go.mod.
	installed, err := env.Cached(ctx, "lambda-emulator-"+version, func(dir string) error {
		return env.Run(ctx, "", "env", "GOBIN="+dir, "CGO_ENABLED=0", "go", "install", program+"@"+version)
	})
	if err != nil {
		return nil, err
	}
	// The emulator cannot be handed a socket, so another process may take a free port before it does.
	for range 3 {
		f, err = launch(ctx, dir, filepath.Join(installed, filepath.Base(program)), binary, variables)
		if err == nil {
			break
		}
	}
	return f, err
}

func launch(ctx context.Context, dir, emulator, binary string, variables []string) (*Function, error) {
	addresses, err := env.FreeAddresses(ctx, 2)
	if err != nil {
		return nil, err
	}
	front, back := addresses[0], addresses[1]
	process, err := env.Launch(ctx, dir, variables, addresses,
		emulator, "--log-level", "error", "--runtime-interface-emulator-address", front, "--runtime-api-address", back, binary)
	if err != nil {
		return nil, err
	}
	return &Function{process, "http://" + front + "/2015-03-31/functions/function/invocations"}, nil
}

// Call returns what the function answers to an event: its result, or Lambda's error object.
func (f *Function) Call(ctx context.Context, event []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.url, bytes.NewReader(event))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(response.Body)
	return answer, errors.Join(err, response.Body.Close())
}
