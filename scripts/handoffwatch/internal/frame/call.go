package frame

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"handoffwatch/core/api"
	"handoffwatch/core/app"
	"handoffwatch/core/args"
	"handoffwatch/core/service/tool"
	"handoffwatch/core/service/watch"
	"handoffwatch/core/text"
)

// Tools lists the declaration of every tool. It opens no store.
var Tools = sync.OnceValue(app.Declarations)

// Call runs a tool on a JSON object, as the built-in account or on the deployment, and returns its exact result.
func (s *Session) Call(ctx context.Context, name string, body []byte) (jsontext.Value, error) {
	return s.call(ctx, name, body, nil)
}

func (s *Session) call(ctx context.Context, name string, body []byte, attached map[string]jsontext.Value) (jsontext.Value, error) {
	if s.Remote() {
		remote, err := s.Client()
		if err != nil {
			return nil, err
		}
		return remote.Call(ctx, name, body)
	}
	arguments, err := args.Parse(body)
	if err != nil {
		return nil, err
	}
	if asksDryRun(arguments) {
		s.RunDry()
	}
	for name, value := range attached {
		arguments.Add(name, value)
	}
	service, caller, err := s.Local(ctx)
	if err != nil {
		return nil, err
	}
	result, err := service.Table.CallParsed(ctx, caller, name, arguments)
	if err != nil {
		return nil, err
	}
	return api.Marshal(result)
}

// asksDryRun reports whether a tool's arguments ask that nothing be stored. Their mistakes are left to the tool.
func asksDryRun(given *args.Object) bool {
	mode, _ := args.Decode[watch.Mode](given, args.Options{})
	return mode.DryRun
}

// Ask calls the tool of these arguments. It returns the result as its Result type, and as its exact JSON.
func Ask[Result any](ctx context.Context, a *Arguments) (*Result, jsontext.Value, error) {
	body, err := a.body()
	if err != nil {
		return nil, nil, err
	}
	exact, err := a.session.call(ctx, a.tool, body, a.attached)
	if err != nil {
		return nil, nil, err
	}
	decoded, err := api.Decode(tool.Tool{Spec: tool.Spec{Name: a.tool}, Result: new(Result)}, exact)
	result, _ := decoded.(*Result) // It is nil after an error.
	return result, exact, err
}

// Show is Ask, then Print: the exact result under --json, else what show makes of it.
func Show[Result any](ctx context.Context, a *Arguments, show func(*Result)) (*Result, error) {
	result, exact, err := Ask[Result](ctx, a)
	if err != nil {
		return nil, err
	}
	return result, a.session.Print(exact, func() { show(result) })
}

// Print writes a value as JSON under --json, and otherwise calls show.
func (s *Session) Print(value any, show func()) error {
	if s.JSON {
		return s.Out.JSON(value)
	}
	show()
	return nil
}

// CallFile is Call for arguments in a file or on standard input.
func (s *Session) CallFile(ctx context.Context, name string, files []string) (jsontext.Value, error) {
	body, err := s.ReadArguments(name, files)
	if err != nil {
		return nil, err
	}
	return s.Call(ctx, name, body)
}

// ReadArguments reads a tool's arguments from a file or standard input.
func (s *Session) ReadArguments(name string, files []string) ([]byte, error) {
	declared, err := api.Find(Tools(), name)
	// A deployment of a later release may have tools that this command does not know.
	if err != nil && !s.Remote() {
		return nil, err
	}
	// With no file named, only a pipe is read, and only for a tool that takes arguments: nothing waits for typing.
	input, given := s.Input(files)
	if !given || len(files) == 0 && err == nil && len(declared.Params()) == 0 {
		return nil, nil
	}
	body, err := s.ReadInput(input)
	if err != nil {
		return nil, err
	}
	return text.Narrow(body)
}
