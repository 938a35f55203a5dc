package dialect_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentfold/agentfold/gateway/dialect"
	"github.com/agentfold/agentfold/gateway/price"
)

func body(members string) []byte { return []byte(`{"model":"m",` + members + `}`) }

func parse(t testing.TB, d *dialect.Dialect, members string) *dialect.Request {
	t.Helper()
	var r dialect.Request
	if err := r.Parse(d, body(members), nil); err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return &r
}

func TestFieldsThatSteerLiteLLMAreRefusedEvenIfListed(t *testing.T) {
	for name := range strings.FieldsSeq(`api_base base_url api_key api_version custom_llm_provider user_config model_list
		litellm_credential_name headers extra_headers azure_ad_token fallbacks context_window_fallback_dict router_settings_override
		num_retries max_retries retry_policy fastest_response input_cost_per_token output_cost_per_second
		cache_read_input_token_cost tiered_pricing base_model model_info mock_response mock_timeout mock_testing_fallbacks
		no-log cache litellm_metadata tags guardrails extra_body timeout`) {
		for _, d := range dialect.All {
			err := new(dialect.Request).Parse(d, body(`"`+name+`":1`), []string{name})
			if err == nil || err.Code != "unsupported_field" || err.Param != name || !strings.Contains(err.Message, name) {
				t.Errorf("%s on %s: %+v", name, d.Path, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	chat, responses, messages := dialect.Chat, dialect.Responses, dialect.Messages
	for _, c := range []struct {
		d                 *dialect.Dialect
		body, code, param string
	}{
		{chat, ``, "invalid_json", ""},
		{chat, `model=m`, "invalid_json", ""},
		{chat, `{"model":"m"} {}`, "invalid_json", ""},
		{chat, `{"model":"m","messages":` + strings.Repeat("[", 100_000), "invalid_json", ""},
		{chat, `{"messages":[]}`, "invalid_request", "model"},
		{chat, `{"model":["a"]}`, "invalid_request", "model"},
		{chat, `{"model":"a\nb"}`, "invalid_request", "model"},
		{chat, `{"model":"a\u002cb"}`, "unsupported_field", "model"},
		{chat, `{"model":"a","mod\u0065l":"b"}`, "duplicate_field", "model"},
		{chat, `{"model":"m","messages":[{"content":"a","content":[]}]}`, "duplicate_field", "content"},
		{chat, `{"model":"m","Max_Tokens":1}`, "unknown_field", "Max_Tokens"},
		{chat, `{"model":"m","stream":"false"}`, "invalid_request", "stream"},
		{chat, `{"model":"m","max_tokens":"9"}`, "invalid_request", "max_tokens"},
		{chat, `{"model":"m","max_tokens":-1}`, "invalid_request", "max_tokens"},
		{chat, `{"model":"m","max_tokens":0}`, "invalid_request", "max_tokens"},
		{chat, `{"model":"m","max_tokens":1e9}`, "invalid_request", "max_tokens"},
		{chat, `{"model":"m","max_tokens":18446744073709551617}`, "invalid_request", "max_tokens"},
		{chat, `{"model":"m","n":0}`, "invalid_request", "n"},
		{chat, `{"model":"m","service_tier":"gold"}`, "unsupported_field", "service_tier"},
		{chat, `{"model":"m","modalities":["image"]}`, "unsupported_field", "modalities"},
		{chat, `{"model":"m","metadata":{"tags":"a"}}`, "unsupported_field", "metadata.tags"},
		{chat, `{"model":"m","metadata":{"a":{}}}`, "invalid_request", "metadata.a"},
		{chat, `{"model":"m","metadata":"{}"}`, "invalid_request", "metadata"},
		{chat, `{"model":"m","tools":[{"function":{"name":"f","api_base":"x"}}]}`, "unsupported_field", "tools.api_base"},
		{chat, `{"model":"m","tools":[{"googleSearch":{}}]}`, "unsupported_field", "tools"},
		{dialect.Embeddings, `{"model":"m","input":[{"image":"u"}]}`, "invalid_request", "input"},
		{responses, `{"model":"m","background":true}`, "unsupported_field", "background"},
		{responses, `{"model":"m","prompt":{"id":"p"}}`, "unsupported_field", "prompt"},
		{responses, `{"model":"m","tools":[{"type":"mcp"}]}`, "unsupported_field", "tools"},
		{responses, `{"model":"m","tools":[{"type":"shell","environment":{"type":"container_auto"}}]}`, "unsupported_field", "tools"},
		{responses, `{"model":"m","input":[{"type":"additional_tools","tools":[{"type":"image_generation"}]}]}`, "unsupported_field", "input"},
		{messages, `{"model":"m","tools":[{"type":"advisor_20260301","name":"a","model":"big"}]}`, "unsupported_field", "tools"},
		{messages, `{"model":"m","mcp_servers":[{}]}`, "unsupported_field", "mcp_servers"},
		{messages, `{"model":"m","messages":[{"content":[{"tool":{"definition":{"type":"code_execution_20250825"}}}]}]}`, "unsupported_field", "messages"},
	} {
		if err := new(dialect.Request).Parse(c.d, []byte(c.body), nil); err == nil || err.Code != c.code || err.Param != c.param {
			t.Errorf("%.100s: got %+v, want %s about %q", c.body, err, c.code, c.param)
		}
	}
}

func TestDemand(t *testing.T) {
	const (
		image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}`
		tool  = "a tool that the vendor runs"
	)
	chat, responses, messages := dialect.Chat, dialect.Responses, dialect.Messages
	for _, c := range []struct {
		d       *dialect.Dialect
		members string
		// want.InputTokens is what is added to the body's length, and its
		// Choices what is added to one.
		want price.Demand
	}{
		{chat, `"messages":[{"role":"user","content":[{"type":"text","text":"\"image_url\""}],"audio":null}],"n":null`, price.Demand{}},
		{chat, `"messages":[{"role":"user","content":[` + image + `]}]`, price.Demand{Opaque: "image_url", InputTokens: -int64(len(image))}},
		{chat, `"n":3,"prediction":{"a":1},"modalities":["text","audio"]`, price.Demand{Choices: 2, ExtraOutput: 7, Audio: true}},
		{chat, `"service_tier":"fast"`, price.Demand{Service: price.Service{Tier: price.Priority}}},
		{chat, `"tools":[{"type":"function","function":{"name":"f","parameters":{"properties":{"api_key":{}}}}}]`, price.Demand{InputTokens: 1024}},
		{chat, `"web_search_options":{"search_context_size":"low"}`,
			price.Demand{Service: price.Service{SearchSize: price.Low}, Opaque: "web_search_options", ExtraPasses: 10, Searches: 10}},
		{dialect.Completions, `"prompt":["a","b"],"n":2,"best_of":5,"suffix":"xy"`, price.Demand{Choices: 9, InputTokens: 4}},
		{dialect.Completions, `"prompt":[1,2,3]`, price.Demand{}},
		{dialect.Embeddings, `"input":[[1,2],[3]]`, price.Demand{Choices: -1}},
		{responses, `"conversation":"c","background":false`, price.Demand{Opaque: "conversation"}},
		{responses, `"input":[{"id":"x"}]`, price.Demand{Opaque: `content of type ""`, InputTokens: -10}},
		{responses, `"input":[{"type":"reasoning","encrypted_content":"x"},{"type":"function_call_output","output":"y"}]`, price.Demand{}},
		{responses, `"tools":[{"type":"web_search"}],"max_tool_calls":3`, price.Demand{Opaque: tool, InputTokens: 1024, ExtraPasses: 3, Searches: 3}},
		{responses, `"tools":[{"type":"web_search","max_uses":1}]`, price.Demand{Opaque: tool, InputTokens: 1024, Searches: 1,
			Endless: "nothing limits how often the vendor runs its own tools in this call: set max_tool_calls"}},
		{messages, `"tools":[{"type":"web_search_20250305","name":"s","max_uses":8}]`, price.Demand{Opaque: tool, InputTokens: 1024, ExtraPasses: 8, Searches: 8}},
		{messages, `"tools":[{"type":"bash_20250124","name":"bash"}]`, price.Demand{InputTokens: 1024 + 8192}},
		{messages, `"system":[{"type":"text","cache_control":{"ttl":"1h"}}]`, price.Demand{LongCache: true}},
		{messages, `"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"type":"document","source":{"type":"url"}}]}]}]`,
			price.Demand{Opaque: `content of type "url"`, InputTokens: -14}},
		{messages, `"speed":"fast","inference_geo":"us"`, price.Demand{Service: price.Service{Fast: true, Region: "us"}}},
		{messages, `"context_management":{"edits":[{"type":"clear_thinking_20251015"}]},"mcp_servers":[]`, price.Demand{}},
		{messages, `"context_management":{"edits":[{"type":"compact_20260112"}]}`, price.Demand{Opaque: "compaction", ExtraPasses: 1}},
	} {
		c.want.InputTokens += int64(len(body(c.members)))
		c.want.Choices++
		if diff := cmp.Diff(c.want, parse(t, c.d, c.members).Demand); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.members, diff)
		}
	}
}

func TestBody(t *testing.T) {
	for _, c := range []struct {
		members string
		limit   int64
		want    string
	}{
		{`"n" : 1 `, dialect.NoLimit, `"n" : 1 `},
		{`"n":1`, 7, `"n":1,"max_tokens":7`},
		{`"stream":true`, 7, `"stream":true,"max_tokens":7,"stream_options":{"include_usage":true}`},
		{`"stream_options": {"include_obfuscation":false,"include_usage":false},"max_tokens": null,"stream":true`, 7,
			`"stream_options": {"include_usage":true,"include_obfuscation":false},"max_tokens": 7,"stream":true`},
	} {
		if got := bytes.Join(parse(t, dialect.Chat, c.members).Body(nil, c.limit), nil); !bytes.Equal(got, body(c.want)) {
			t.Errorf("%s became %s", c.members, got)
		}
	}
}

func TestOpenAIGetsItsOwnLimitField(t *testing.T) {
	for d, want := range map[*dialect.Dialect]string{dialect.Chat: `"max_tokens":null,"max_completion_tokens":7`, dialect.Completions: `"max_tokens":7`} {
		r := parse(t, d, `"max_tokens":null`)
		r.ForOpenAI()
		if got := bytes.Join(r.Body(nil, 7), nil); !bytes.Equal(got, body(want)) {
			t.Errorf("%s got %s", d.Path, got)
		}
	}
}

// FuzzRequest checks that a full parser finds the call that was priced in the
// body that is forwarded.
func FuzzRequest(f *testing.F) {
	f.Add(body(`"stream":true,"stream_options":{"include_usage":false},"n":2,"max_tokens":5`))
	f.Add(body(`"max_completion_tokens":null,"messages":[{"role":"user","content":[{"type":"file","file":{}}]}]`))
	f.Add(body(`"tools":[{"type":"web_search","max_uses":2},{"name":"\u0061"}],"metadata":{"a":"b"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r dialect.Request
		for _, d := range dialect.All[1:] {
			if r.Parse(d, data, nil) == nil && r.Demand.InputTokens <= 0 {
				t.Fatalf("%s: demand %+v", d.Path, r.Demand)
			}
		}
		if r.Parse(dialect.Chat, data, nil) != nil || !json.Valid(data) {
			return
		}
		limit, held := int64(dialect.NoLimit), r.Limit
		if held == dialect.NoLimit {
			limit, held = 7, 7
		}
		var sent struct {
			Model               string
			Stream              bool
			N                   int64
			MaxTokens           int64 `json:"max_tokens"`
			MaxCompletionTokens int64 `json:"max_completion_tokens"`
			StreamOptions       struct {
				IncludeUsage bool `json:"include_usage"`
			} `json:"stream_options"`
		}
		forwarded := bytes.Join(r.Body(nil, limit), nil)
		if err := json.Unmarshal(forwarded, &sent); err != nil {
			t.Fatalf("%s: %v", forwarded, err)
		}
		if sent.Model != string(r.Model) || sent.Stream != r.Stream || sent.Stream && !sent.StreamOptions.IncludeUsage ||
			max(sent.N, 1) != r.Demand.Choices || max(sent.MaxTokens, sent.MaxCompletionTokens) != held {
			t.Fatalf("forwarded %s for a call priced as %+v", forwarded, r.Demand)
		}
	})
}
