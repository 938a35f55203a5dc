package dialect

import (
	"fmt"

	"github.com/agentfold/agentfold/gateway/jsonscan"
)

// content walks messages, or their parts, for input that the body's length does
// not bound. The APIs nest alike, so one walk serves them all.
func (r *Request) content() {
	switch r.scan.Kind() {
	case jsonscan.Array:
		for range r.scan.Elements() {
			r.content()
		}
	case jsonscan.Object:
		r.part()
	default:
		r.scan.Skip()
	}
}

// part takes anything that it does not know to be text for opaque, so that a
// kind of part that is newer than this code is still bounded.
func (r *Request) part() {
	from, mediaBefore := r.scan.Offset(), r.media
	var kind, reference []byte
	var hasRole, hasEncrypted bool
	for key := range r.scan.Members() {
		if r.scan.Kind() == jsonscan.Null {
			continue
		}
		switch string(key) {
		case "type":
			kind = r.text()
		case "role":
			hasRole = true
		case "encrypted_content":
			hasEncrypted = true
		case "content", "output", "source":
			r.content()
		case "image_url", "video_url", "input_audio", "audio", "file", "file_id", "file_url", "file_data":
			reference = key
		case "cache_control":
			r.cacheOptions()
		case "tools":
			r.tools()
		case "tool":
			r.content()
		case "definition":
			r.tool()
		}
	}
	if string(kind) == "compaction_trigger" {
		r.compaction()
	}
	if reference == nil && isText(kind, hasRole, hasEncrypted) {
		return
	}
	r.media = mediaBefore + r.scan.Offset() - from
	switch {
	case r.Demand.Opaque != "":
	case reference != nil:
		r.opaque(string(reference))
	default:
		r.opaque(fmt.Sprintf("content of type %.64q", kind))
	}
}

// isText reports whether a part brings no more tokens than it has bytes.
func isText(kind []byte, hasRole, hasEncrypted bool) bool {
	switch string(kind) {
	case "", "message":
		// Without a role it refers to a stored item.
		return hasRole
	case "reasoning":
		return hasEncrypted
	case "text", "input_text", "output_text", "reasoning_text", "refusal", "content", "document", "search_result",
		"thinking", "redacted_thinking", "tool_use", "tool_result", "tool_addition", "tool_definition", "additional_tools",
		"function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output",
		"local_shell_call", "local_shell_call_output", "apply_patch_call", "apply_patch_call_output":
		return true
	}
	return false
}
