package dialect

// Responses is OpenAI's Responses API.
var Responses = &Dialect{
	Path:       "/responses",
	Errors:     responsesErrors,
	MinLimit:   16,
	limitField: "max_output_tokens",
	textKey:    `delta":`,
	tokens:     openAITokens,

	dropsCacheWrites: true,

	fields: withPlain(map[string]field{
		"model":                (*Request).model,
		"stream":               (*Request).stream,
		"max_output_tokens":    outputLimit(1),
		"max_tool_calls":       (*Request).maxToolCalls,
		"input":                (*Request).content,
		"instructions":         (*Request).content,
		"tools":                (*Request).tools,
		"text":                 (*Request).schema,
		"previous_response_id": (*Request).storedInput,
		"conversation":         (*Request).storedInput,
		"context_management":   (*Request).compaction,
		"metadata":             (*Request).metadata,
		"service_tier":         (*Request).serviceTier,
		"prompt_cache_options": (*Request).cacheOptions,
		"background":           (*Request).background,
		"background_options":   refused(noBackground),
		"prompt":               refused("a stored prompt can bring tools of unknown cost; send its text as instructions"),
	}, `access_programs image include moderation parallel_tool_calls prompt_cache_key prompt_cache_retention
		reasoning safety_identifier store stream_options temperature tool_choice top_logprobs top_p truncation user`),
}

const noBackground = "a background call returns before its cost is known; stream it instead"

// searchItem is the type of the output item that each web search leaves.
const searchItem = "web_search_call"

func (r *Request) background() {
	if r.flag() {
		refused(noBackground)(r)
	}
}

func (r *Request) maxToolCalls() { r.toolCalls = r.count(1, maxUses) }
