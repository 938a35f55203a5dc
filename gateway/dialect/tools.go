package dialect

import (
	"bytes"
	"fmt"

	"github.com/agentfold/agentfold/gateway/jsonscan"
	"github.com/agentfold/agentfold/gateway/price"
)

const (
	// schemaOverhead covers the instructions that a vendor adds to a prompt
	// that has tools or an output schema, in tokens.
	schemaOverhead = 1024
	// builtInOverhead covers the definition of one tool of the vendor's own.
	builtInOverhead = 8192
	// vendorLoop is how many passes Anthropic makes before it pauses a turn.
	vendorLoop = 10
	maxUses    = 1000
)

func (r *Request) schema() { r.overhead = max(r.overhead, schemaOverhead) }

func (r *Request) tools() {
	for range r.array() {
		r.tool()
	}
}

// toolSpec is what decides who runs a tool, and how often.
type toolSpec struct {
	kind   []byte
	named  bool
	hosted bool // it has an environment at the vendor
	client bool // it says that the caller executes it
	uses   int64
}

// tool lets through the tools that the caller runs, and those of the vendor's
// whose cost has a bound.
func (r *Request) tool() {
	r.schema()
	t := r.readTool()
	is := func(prefixes ...string) bool {
		for _, p := range prefixes {
			if bytes.HasPrefix(t.kind, []byte(p)) {
				return true
			}
		}
		return false
	}
	switch kind := string(t.kind); {
	case t.named && (kind == "" || kind == "function" || kind == "custom" || kind == "namespace"):
	case is("bash_", "text_editor_", "memory_2", "computer", "browser_toolset_", "local_shell", "apply_patch"),
		kind == "shell" && !t.hosted, kind == "tool_search" && t.client:
		r.overhead += builtInOverhead
	case is("web_search"):
		r.vendorTool(t.uses, true)
	case is("web_fetch_"):
		r.vendorTool(t.uses, false)
	case is("tool_search_tool_"):
		r.vendorTool(vendorLoop, false)
	case kind == "tool_search":
		r.vendorTool(0, false)
	default:
		r.refuse(CodeUnsupportedField, fmt.Sprintf("has a tool of type %.64q, whose cost cannot be metered or which lacks a name: "+
			"use named function tools, or the vendor's web search, web fetch or tool search", t.kind))
	}
}

func (r *Request) readTool() (t toolSpec) {
	for key := range r.object() {
		if r.scan.Kind() == jsonscan.Null {
			continue
		}
		switch string(key) {
		case "type":
			t.kind = r.text()
		case "name", "custom":
			t.named = true
		case "function":
			t.named = true
			for key := range r.object() {
				r.toolMember(key)
			}
		case "tools":
			r.tools()
		case "max_uses":
			t.uses = r.count(1, maxUses)
		case "execution":
			t.client = string(r.text()) == "client"
		case "environment":
			for key := range r.scan.Members() {
				t.hosted = t.hosted || string(key) == "type" && string(r.text()) != "local"
			}
		case "search_context_size":
			r.searchSize()
		default:
			r.toolMember(key)
		}
	}
	return t
}

func (r *Request) toolMember(key []byte) {
	switch string(key) {
	case "name", "description", "parameters", "input_schema", "strict":
	case "cache_control":
		r.cacheOptions()
	default:
		if Steers(string(key)) {
			r.refuseMember(CodeUnsupportedField, key, steers)
		}
	}
}

// vendorTool adds a tool after each use of which the vendor runs the model again.
func (r *Request) vendorTool(uses int64, search bool) {
	r.opaque("a tool that the vendor runs")
	// OpenAI knows no max_uses, so in its API only max_tool_calls is a limit.
	if _, openAI := r.Dialect.fields["max_tool_calls"]; uses == 0 || openAI {
		r.openTools++
		r.openSearch = r.openSearch || search
		return
	}
	r.Demand.ExtraPasses += uses
	if search {
		r.Demand.Searches += uses
	}
}

func (r *Request) boundOpenTools() {
	if r.openTools == 0 {
		return
	}
	r.Demand.ExtraPasses += r.toolCalls
	if r.openSearch {
		r.Demand.Searches += max(r.toolCalls, 1)
	}
	if r.toolCalls > 0 {
		return
	}
	remedy := "set the tool's max_uses"
	if _, ok := r.Dialect.fields["max_tool_calls"]; ok {
		remedy = "set max_tool_calls"
	}
	r.Demand.Endless = "nothing limits how often the vendor runs its own tools in this call: " + remedy
}

func (r *Request) searchSize() {
	switch string(r.text()) {
	case "low":
		r.Demand.SearchSize = price.Low
	case "high":
		r.Demand.SearchSize = price.High
	}
}
