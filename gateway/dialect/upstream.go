package dialect

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var (
	// What LiteLLM puts around a vendor's message.
	wrapping = regexp.MustCompile(`litellm\.\w+: |\w+Exception ?[-:] |(?s)\W*(Received Model Group|Available Model Group|` +
		`No fallback model group|Passed model=|LiteLLM Retried|Traceback |Deployment Info|model_id=|id=[0-9a-f]{16}).*`)
	// Addresses, keys and vendor accounts.
	private = regexp.MustCompile(`\w+://[^\s"']+|\b\d+\.\d+\.\d+\.\d+(:\d+)?|\b[\w.-]+\.(svc|local|internal)\b[\w.:]*|\b(sk|org|proj)[-_][\w*-]{4,}`)
	word    = regexp.MustCompile(`^[a-z][\w.\[\]]{0,63}$`)
)

type upstreamFault struct {
	Message string          `json:"message"`
	Type    string          `json:"type"`
	Code    json.RawMessage `json:"code"`
	Param   string          `json:"param"`
	Error   *upstreamFault  `json:"error"`
}

// UpstreamError makes the upstream's error fit for the caller. What is wrong
// with a request is passed on, since agents act on it ("prompt is too long").
// The rest may tell of addresses and keys, and stays in the upstream's own log.
func UpstreamError(status int, body []byte) *Error {
	fault := readFault(body)
	switch {
	case fault.Type == "overloaded_error":
		return NewError(statusOverloaded, CodeUpstreamError, "the model is overloaded: try again")
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden,
		status < http.StatusBadRequest:
		// Passed on, these would read as the caller's own key or budget.
		return NewError(http.StatusBadGateway, CodeUpstreamError,
			fmt.Sprintf("the model's server refused the gateway itself (HTTP %d): ask an admin to check its address and keys", status))
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return NewError(status, CodeUpstreamError, "the model's server failed: try again, or ask an admin to read its log")
	}

	message := private.ReplaceAllString(wrapping.ReplaceAllString(fmt.Sprintf("%.4000s", fault.Message), ""), "[hidden]")
	if message = strings.TrimSpace(message); message == "" {
		message = fmt.Sprintf("the model's server refused the call (HTTP %d)", status)
	}
	e := NewError(status, CodeUpstreamError, message)
	e.Upstream = true
	if code := strings.Trim(string(fault.Code), `"`); code != "null" && word.MatchString(code) {
		e.Code = code
	}
	if word.MatchString(fault.Param) {
		e.Param = fault.Param
	}
	return e
}

// readFault returns the innermost error: LiteLLM may quote the vendor's whole
// reply in its own message.
func readFault(body []byte) upstreamFault {
	var fault upstreamFault
	// Whatever has the expected type is read, and the rest is not needed.
	_ = json.NewDecoder(strings.NewReader(string(body))).Decode(&fault)
	if fault.Error != nil {
		fault = *fault.Error
	}
	if i := strings.IndexByte(fault.Message, '{'); i >= 0 {
		if quoted := readFault([]byte(fault.Message[i:])); quoted.Message != "" {
			return quoted
		}
	}
	return fault
}
