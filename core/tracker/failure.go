package tracker

import (
	"strings"

	"handoffwatch/core/text"
)

// failed reports whether a reply says that the request failed, whatever else it holds:
// GraphQL sends part of the data with its errors, and part of a board would be misjudged.
func failed(reply object) bool {
	for _, name := range []string{"error", "errors", "errormessages"} {
		problem := reply.find(name)
		if problem.exists() && !problem.isFalse() && strings.Trim(problem.json(), "[]{} \t\r\n") != "" {
			return true
		}
	}
	for _, name := range []string{"status", "statuscode", "code"} {
		status := reply.find(name).word()
		if isOneOf(status, "error", "fail", "failed") || len(status) == 3 && allDigits(status) && status >= "400" {
			return true
		}
	}
	return reply.find("iserror").isTrue() || reply.find("success").isFalse() || reply.find("ok").isFalse()
}

func errReply(reply object) error {
	for _, path := range []string{
		"error.message", "errors.0.message", "errors.0", "errormessages.0", "message", "detail", "error", "content.0.text",
	} {
		if words := harmlessStart(reply.find(path).word()); words != "" {
			return invalid("is an error reply, not a list of tasks: %q", words)
		}
	}
	return invalid("is an error reply, not a list of tasks")
}

// plainWord matches a status code, an acronym or an ordinary word: nothing that looks like a secret.
var plainWord = text.Pattern(`^(\d{1,3}|[A-Za-z]{1,4}|[A-Za-z][a-z]{1,15})$`)

// harmlessStart returns the plain words that a server's message starts with. It stops
// at anything that could be, or could announce, a credential or a URL that the server echoes.
func harmlessStart(message string) string {
	const maxWords = 16
	var kept []string
	announced := false
	for word := range strings.FieldsSeq(message) {
		bare := strings.TrimRight(word, ".,:;!")
		if !plainWord().MatchString(bare) || announced || len(kept) == maxWords {
			if len(kept) > 0 {
				kept = append(kept, "…")
			}
			break
		}
		kept = append(kept, word)
		announced = isOneOf(bare,
			"token", "key", "secret", "password", "bearer", "basic", "authorization", "header", "credential", "credentials")
	}
	return strings.Join(kept, " ")
}
