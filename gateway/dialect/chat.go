package dialect

import "github.com/agentfold/agentfold/gateway/price"

// Chat is OpenAI's chat completions.
var Chat = &Dialect{
	Path:           "/chat/completions",
	MinLimit:       1,
	limitField:     "max_tokens",
	usageOnRequest: true,
	textKey:        `delta":`,
	tokens:         openAITokens,
	fields: withPlain(map[string]field{
		"model":                 (*Request).model,
		"stream":                (*Request).stream,
		"stream_options":        (*Request).streamOptions,
		"max_tokens":            outputLimit(1),
		"max_completion_tokens": outputLimit(1),
		"n":                     (*Request).choices,
		"messages":              (*Request).content,
		"tools":                 (*Request).tools,
		"functions":             (*Request).schema,
		"response_format":       (*Request).schema,
		"web_search_options":    (*Request).webSearchOptions,
		"prediction":            (*Request).prediction,
		"audio":                 (*Request).audio,
		"modalities":            (*Request).modalities,
		"metadata":              (*Request).metadata,
		"service_tier":          (*Request).serviceTier,
		"prompt_cache_options":  (*Request).cacheOptions,
	}, `frequency_penalty function_call logit_bias logprobs moderation parallel_tool_calls presence_penalty
		prompt_cache_key prompt_cache_retention reasoning_effort safety_identifier seed stop store temperature
		tool_choice top_logprobs top_p user verbosity`),
}

const newLimitField = "max_completion_tokens"

// ForOpenAI has Body set a chat's limit in the field that OpenAI's reasoning
// models insist on. It is not the default because other servers ignore that
// field, and the limit would then bound nothing.
func (r *Request) ForOpenAI() {
	if r.Dialect.fields[newLimitField] != nil {
		r.limitField, r.limitAt = newLimitField, r.newLimitAt
	}
}

// streamOptions keeps the caller's options, to send them with include_usage on.
func (r *Request) streamOptions() {
	for key := range r.object() {
		switch string(key) {
		case "include_usage":
			r.wantsUsage = r.flag()
		case "include_obfuscation":
			r.obfuscation = r.scan.Skip()
		default:
			r.refuseMember(CodeUnknownField, key, "is not a field of this API: remove it")
		}
	}
}

// prediction is billed as output where the model rejects it.
func (r *Request) prediction() { r.Demand.ExtraOutput = int64(len(r.scan.Skip())) }

func (r *Request) audio() { r.Demand.Audio = true }

func (r *Request) modalities() {
	for range r.array() {
		switch string(r.text()) {
		case "text":
		case "audio":
			r.Demand.Audio = true
		default:
			r.refuse(CodeUnsupportedField, `may hold only "text" and "audio": other output cannot be metered`)
		}
	}
}

// webSearchOptions is one search at OpenAI, but LiteLLM makes it Anthropic's
// tool, which may search in every pass.
func (r *Request) webSearchOptions() {
	r.opaque("web_search_options")
	r.Demand.ExtraPasses += vendorLoop
	r.Demand.Searches += vendorLoop
	r.impliedSearches = 1
	for key := range r.object() {
		if string(key) == "search_context_size" {
			r.searchSize()
		}
	}
}

// openAITokens is for the APIs whose details are parts of their totals.
func openAITokens(c *counts, u *price.Usage) {
	// Some vendors count reasoning in the total alone.
	input, output := c.input, max(c.output, c.total-c.input)
	take := func(class price.Class, from *int64, n int64) {
		n = min(max(n, 0), *from)
		*from -= n
		u.Tokens[class] += n
	}
	take(price.CacheWriteLong, &input, c.cacheWriteLong)
	take(price.CacheWrite, &input, c.cacheWrite-c.cacheWriteLong)
	take(price.CacheRead, &input, c.cacheRead)
	take(price.AudioInput, &input, c.audioInput)
	take(price.ImageInput, &input, c.imageInput)
	take(price.Input, &input, input)
	take(price.AudioOutput, &output, c.audioOutput)
	take(price.Reasoning, &output, c.reasoning)
	take(price.Output, &output, output)
}
