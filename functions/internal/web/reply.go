package web

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxPayloadBytes is the most that a Lambda may return, JSON escaping included.
const maxPayloadBytes = 6 << 20

// reply is an http.ResponseWriter that gathers the whole response, since the gateway cannot stream.
type reply struct {
	header http.Header
	status int
	body   strings.Builder
}

func (r *reply) Header() http.Header { return r.header }

func (r *reply) WriteHeader(status int) {
	if r.status == 0 && status >= http.StatusOK {
		r.status = status
	}
}

func (r *reply) Write(data []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.body.Write(data)
}

type response struct {
	StatusCode      int               `json:"statusCode"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	IsBase64Encoded bool              `json:"isBase64Encoded"`
}

func (r *reply) encode() ([]byte, error) {
	out := response{StatusCode: cmp.Or(r.status, http.StatusOK), Headers: make(map[string]string, len(r.header)), Body: r.body.String()}
	for name, values := range r.header {
		out.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	if utf8.ValidString(out.Body) {
		// Escaping can double JSON's size, where base64 adds a third.
		if payload, err := marshal(out); err == nil {
			return payload, nil
		}
	}
	out.Body, out.IsBase64Encoded = base64.StdEncoding.EncodeToString([]byte(out.Body)), true
	return marshal(out)
}

func marshal(out response) ([]byte, error) {
	payload, err := json.Marshal(out, jsontext.AllowInvalidUTF8(true))
	if len(payload) > maxPayloadBytes {
		return nil, fmt.Errorf("the reply takes %d bytes, and a Lambda may return %d", len(payload), maxPayloadBytes)
	}
	return payload, err
}
