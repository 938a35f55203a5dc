package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/agentfold/agentfold/gateway/jsonscan"
	"github.com/agentfold/agentfold/gateway/price"
)

// NoLimit is the Limit of a request that sets none.
const NoLimit = -1

// Request is what the gateway must know of a call. It aliases the body that it
// was parsed from, until Release. It can be reused, but not copied.
type Request struct {
	Dialect *Dialect
	Model   []byte
	Stream  bool
	// Limit is the largest output limit in the call, or NoLimit.
	Limit  int64
	Demand price.Demand

	scan  jsonscan.Scanner
	body  []byte
	field []byte // the top-level field being read

	// Where Body edits: the values of some fields, and the closing brace.
	limitAt, newLimitAt, optionsAt, endAt span
	limitField                            string
	edits                                 []byte

	caches      bool // it asks for something to be written to the vendor's cache
	wantsUsage  bool
	obfuscation []byte // the caller's stream_options.include_obfuscation

	batch    int64 // prompts that are completed one by one
	repeated int64 // bytes that are read with each of them
	media    int   // bytes of the body that are not text
	overhead int64 // tokens that the vendor adds to the prompt

	openTools       int64 // vendor-run tools that only max_tool_calls limits
	openSearch      bool  // one of them is a web search
	toolCalls       int64
	impliedSearches int64 // charged unless the reply reports a number
}

// span is a range of the body. The zero one is a field that is absent.
type span struct{ from, to int }

// Parse checks a call's body against d's fields and the extra ones that the
// config allows, and works out its Demand.
func (r *Request) Parse(d *Dialect, body []byte, extra []string) *Error {
	*r = Request{Dialect: d, Limit: NoLimit, limitField: d.limitField, scan: r.scan, body: body, edits: r.edits[:0], batch: 1}
	if d.limitField != "" {
		r.Demand.Choices = 1
	}
	r.scan.Reset(body)
	if r.scan.Kind() != jsonscan.Object {
		return NewError(http.StatusBadRequest, CodeInvalidJSON, "the body must be a JSON object, in UTF-8 and not compressed")
	}
	for name := range r.scan.Members() {
		r.member(name, extra)
	}
	r.endAt = span{r.scan.Offset() - 1, r.scan.Offset() - 1}
	if r.Model == nil {
		r.field = []byte("model")
		r.refuse(CodeInvalidRequest, "is required: GET /v1/models lists the names")
	}
	if err := r.scan.Finish(); err != nil {
		return r.explain(err)
	}

	r.boundOpenTools()
	r.Demand.Choices *= r.batch
	// No tokenizer makes more than a token of a byte, and the JSON around a
	// message is longer than the tokens that frame it.
	r.Demand.InputTokens = int64(len(body)-r.media) + r.overhead + r.repeated*(r.batch-1)
	return nil
}

func (r *Request) member(name []byte, extra []string) {
	r.field = name
	read, known := r.Dialect.fields[string(name)]
	from := r.scan.Offset()
	switch {
	case known:
		if r.scan.Kind() != jsonscan.Null {
			read(r)
		}
	case Steers(string(name)):
		r.refuse(CodeUnsupportedField, steers)
	case !slices.Contains(extra, string(name)):
		r.refuse(CodeUnknownField, "is not a field of this API: remove it, or ask an admin to list it in the gateway's extraRequestFields")
	}
	if r.scan.Offset() == from {
		r.scan.Skip()
	}
	switch string(name) {
	case r.Dialect.limitField:
		r.limitAt = span{from, r.scan.Offset()}
	case newLimitField:
		r.newLimitAt = span{from, r.scan.Offset()}
	case "stream_options":
		r.optionsAt = span{from, r.scan.Offset()}
	}
}

const steers = "is refused, because it would steer the proxy behind this gateway: remove it"

func (r *Request) explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if twice, ok := errors.AsType[*jsonscan.DuplicateError](err); ok {
		e := NewError(http.StatusBadRequest, CodeDuplicateField, twice.Error()+": send it once")
		e.Param = fmt.Sprintf("%.64s", twice.Key)
		return e
	}
	return NewError(http.StatusBadRequest, CodeInvalidJSON, "the body cannot be read as JSON: "+err.Error())
}

// Body appends to pieces the body to forward: the caller's bytes, with usage
// asked for and, unless limit is NoLimit, with that as its output limit.
func (r *Request) Body(pieces [][]byte, limit int64) [][]byte {
	type edit struct {
		at   span
		text []byte
	}
	edits := make([]edit, 0, 2)
	// set replaces a field's value, or adds the field.
	set := func(name string, at span, value []byte) {
		from := len(r.edits)
		if at == (span{}) {
			at = r.endAt
			r.edits = append(append(append(r.edits, `,"`...), name...), `":`...)
		}
		r.edits = append(r.edits, value...)
		edits = append(edits, edit{at, r.edits[from:]})
	}
	var scratch [64]byte
	if limit != NoLimit {
		set(r.limitField, r.limitAt, strconv.AppendInt(scratch[:0], limit, 10))
	}
	if r.hidesUsage() {
		options := append(scratch[:0], `{"include_usage":true`...)
		if r.obfuscation != nil {
			options = append(append(options, `,"include_obfuscation":`...), r.obfuscation...)
		}
		set("stream_options", r.optionsAt, append(options, '}'))
	}

	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.at.from, b.at.from) })
	from := 0
	for _, e := range edits {
		pieces = append(pieces, r.body[from:e.at.from], e.text)
		from = e.at.to
	}
	return append(pieces, r.body[from:])
}

// hidesUsage reports whether the stream will carry usage that its caller did
// not ask for.
func (r *Request) hidesUsage() bool { return r.Stream && r.Dialect.usageOnRequest && !r.wantsUsage }

// Release lets go of the body, so that a long reply does not keep it in memory.
// Model and Body are of no use afterwards.
func (r *Request) Release() {
	r.scan.Reset(nil)
	r.Model, r.body, r.field, r.obfuscation = nil, nil, nil, nil
	if cap(r.edits) > 1<<10 {
		r.edits = nil
	}
}
