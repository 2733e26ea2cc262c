package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// Cause says why a request failed, as a clause. It never quotes err, because Go's errors include the URL, which is a secret.
func Cause(err error) string {
	var timeout net.Error
	var operation *net.OpError
	switch {
	case errors.Is(err, errAddress):
		return "its address is private, loopback or reserved, and only public ones are allowed"
	case errors.Is(err, errPlainHTTP):
		return "its URL is not https"
	case errors.As(err, new(*http.MaxBytesError)):
		return "its reply is larger than the limit of 4 MiB"
	case errors.Is(err, context.Canceled):
		return "the request was stopped before it answered"
	case errors.As(err, new(*net.DNSError)):
		return "its host name could not be resolved"
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &timeout) && timeout.Timeout():
		return "it did not answer in time"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its TLS certificate is not valid for it, has expired or is not trusted"
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return "it does not speak TLS on that port"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "it refused the connection"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return "its reply was cut off"
	case errors.As(err, &operation) && operation.Op == "dial":
		return "it could not be reached"
	}
	return "the connection failed, or its reply was not valid HTTP"
}

// StatusCause is Cause for a reply's status. Only 2xx is success, and gives "".
func StatusCause(status int) string {
	cause := strings.TrimSpace(fmt.Sprintf("it answered HTTP %d %s", status, http.StatusText(status)))
	switch status / 100 {
	case 2:
		return ""
	case 3:
		return cause + ", and redirects are not followed"
	}
	return cause
}

// Class sorts a failed request into the classes that MCP Events knows.
func Class(err error) string {
	var timeout net.Error
	switch {
	case errors.As(err, &timeout) && timeout.Timeout():
		return "timeout"
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.Is(err, http.ErrSchemeMismatch):
		return "tls_error"
	}
	return "connection_refused"
}

// StatusClass is Class for a reply's status. One below 400 has none.
func StatusClass(status int) string {
	if status < http.StatusBadRequest {
		return ""
	}
	return fmt.Sprintf("http_%dxx", min(status/100, 5))
}
