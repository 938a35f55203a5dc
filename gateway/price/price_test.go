package price_test

import (
	"errors"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentfold/agentfold/gateway/price"
)

const modelInfo = `{"data":[
{"model_name":"claude","model_info":{"max_input_tokens":200000,"max_output_tokens":64000,
  "input_cost_per_token":3e-06,"output_cost_per_token":1.5e-05,"cache_read_input_token_cost":3e-07,"cache_creation_input_token_cost":3.75e-06,
  "input_cost_per_token_above_200k_tokens":6e-06,"output_cost_per_token_above_200k_tokens":2.25e-05,"input_cost_per_token_priority":null,
  "search_context_cost_per_query":{"search_context_size_low":0.005,"search_context_size_medium":0.01},"provider_specific_entry":{"us":1.1,"fast":6.0}}},
{"model_name":"gpt","model_info":{"max_input_tokens":1050000.0,"input_cost_per_token":2.5e-06,"output_cost_per_token":1.5e-05,
  "input_cost_per_token_above_272k_tokens":5e-06,"input_cost_per_token_priority":5e-06,"output_cost_per_token_priority":2.25e-05,
  "input_cost_per_token_flex":1.25e-06,"input_cost_per_audio_token":4e-05,"output_cost_per_audio_token":8e-05,"output_cost_per_reasoning_token":2e-05}},
{"model_name":"qwen","model_info":{"input_cost_per_token":0,"output_cost_per_token":0,"tiered_pricing":[
  {"range":[0,256000.0],"input_cost_per_token":5e-08,"output_cost_per_token":4e-07},
  {"range":[256000.0,1000000.0],"input_cost_per_token":2.5e-07,"output_cost_per_token":2e-06}]}},
{"model_name":"tiny","model_info":{"input_cost_per_token":1.875e-11,"output_cost_per_token":0}},
{"model_name":"unknown","model_info":{"input_cost_per_token":0,"output_cost_per_token":0,"max_input_tokens":"many"}},
{"model_name":"own/*","litellm_params":{"input_cost_per_token":0,"output_cost_per_token":0.0},"model_info":{}},
{"model_name":"pair","model_info":{"id":"a","input_cost_per_token":1e-06,"output_cost_per_token":9e-06,"max_output_tokens":100}},
{"model_name":"pair","litellm_params":{"input_cost_per_token":"2e-06"},"model_info":{"id":"b","input_cost_per_token":1,"output_cost_per_token":3e-06,"max_output_tokens":50}}
]}`

func catalog(t *testing.T) *price.Catalog {
	models, err := price.FromLiteLLM([]byte(modelInfo))
	if err != nil {
		t.Fatal(err)
	}
	return price.NewCatalog(models...)
}

func TestCost(t *testing.T) {
	type tokens = map[price.Class]int64
	for reason, c := range map[string]struct {
		model, deployment string
		tokens            tokens
		usage             price.Usage
		want              string
	}{
		"each class has its price": {model: "claude", want: "0.02805",
			tokens: tokens{price.Input: 1000, price.CacheRead: 1000, price.CacheWrite: 1000, price.CacheWriteLong: 1000, price.Reasoning: 1000}},
		"at the threshold a call is short": {model: "claude", tokens: tokens{price.Input: 200_000}, want: "0.60"},
		"past it all of the call is long, cached tokens too": {model: "claude", want: "0.742506",
			tokens: tokens{price.Input: 100_001, price.CacheRead: 200_000, price.Output: 1000}},
		"searches": {model: "claude", usage: price.Usage{Searches: 3, Service: price.Service{SearchSize: price.Low}}, want: "0.015"},
		"speed and region multiply": {model: "claude", tokens: tokens{price.Output: 1000}, want: "0.099",
			usage: price.Usage{Service: price.Service{Fast: true, Region: "us"}}},
		"audio and reasoning": {model: "gpt", tokens: tokens{price.AudioInput: 100, price.AudioOutput: 100, price.Reasoning: 100}, want: "0.014"},
		"flex":                {model: "gpt", tokens: tokens{price.Input: 1000}, usage: price.Usage{Service: price.Service{Tier: price.Flex}}, want: "0.00125"},
		"priority and long at once": {model: "gpt", tokens: tokens{price.Input: 300_000}, want: "3.00",
			usage: price.Usage{Service: price.Service{Tier: price.Priority}}},
		"tiered_pricing":                 {model: "qwen", tokens: tokens{price.Input: 300_000, price.Output: 1000}, want: "0.077"},
		"a fraction of a nano is exact":  {model: "tiny", tokens: tokens{price.Input: 8000}, want: "0.00000015"},
		"and is never rounded to free":   {model: "tiny", tokens: tokens{price.Input: 1}, want: "0.000000001"},
		"the deployment that served":     {model: "pair", deployment: "b", tokens: tokens{price.Input: 1000, price.Output: 1000}, want: "0.005"},
		"or else the dearest of the two": {model: "pair", tokens: tokens{price.Input: 1000, price.Output: 1000}, want: "0.01"},
	} {
		for class, n := range c.tokens {
			c.usage.Tokens[class] = n
		}
		if got := catalog(t).Find([]byte(c.model)).Cost([]byte(c.deployment), &c.usage); got.String() != c.want {
			t.Errorf("%s: cost %s, want %s", reason, got, c.want)
		}
	}
}

func TestBound(t *testing.T) {
	for reason, c := range map[string]struct {
		model          string
		demand         price.Demand
		base, perToken string
	}{
		"a long prompt is held at the long cache-write price": {"claude", price.Demand{InputTokens: 300_000, Choices: 1}, "2.25", "0.0000225"},
		"a file can fill the window":                          {"claude", price.Demand{Opaque: "file", Choices: 2}, "0.75", "0.00003"},
		"or the wide one":                                     {"claude", price.Demand{Opaque: "file", WideContext: true}, "7.50", "0.00"},
		"every search is another pass": {"claude",
			price.Demand{Opaque: "search", ExtraPasses: 1, Searches: 1, Choices: 1}, "3.01", "0.000045"},
		"the dearest of each deployment":  {"pair", price.Demand{InputTokens: 1000, Choices: 1}, "0.002", "0.000009"},
		"an explicit zero":                {"own/llama", price.Demand{InputTokens: 1000, Choices: 1}, "0.00", "0.00"},
		"embeddings need no output price": {"tiny", price.Demand{InputTokens: 8000}, "0.00000015", "0.00"},
	} {
		got, err := catalog(t).Find([]byte(c.model)).Bound(&c.demand)
		if err != nil || got.Base.String() != c.base || got.PerToken.String() != c.perToken {
			t.Errorf("%s: got %+v, %v; want %s and %s", reason, got, err, c.base, c.perToken)
		}
	}
	if limit := catalog(t).Find([]byte("pair")).MaxOutput; limit != 50 {
		t.Errorf("the pair's output limit is %d, want the one that both accept", limit)
	}
}

func TestWhoTakesALimitAsOpenAIDoes(t *testing.T) {
	for params, want := range map[string]bool{
		`"model":"openai/o3"`: true, `"model":"azure/mine","api_base":"https://a"`: true, `"model":"deepseek/chat"`: false,
		`"model":"openai/llama","api_base":"http://a"`: false, `"model":"openai/o3","max_tokens":9`: false,
	} {
		models, err := price.FromLiteLLM([]byte(`{"data":[{"model_name":"m","litellm_params":{` + params + `}}]}`))
		if err != nil || models[0].OpenAI != want {
			t.Errorf("%s: got %+v, %v", params, models, err)
		}
	}
}

func TestAMissingPriceIsNoBound(t *testing.T) {
	for _, c := range []struct {
		model  string
		demand price.Demand
	}{
		{"unknown", price.Demand{}},
		{"tiny", price.Demand{Choices: 1}},
		{"claude", price.Demand{Service: price.Service{Tier: price.Priority}}},
		{"claude", price.Demand{Service: price.Service{Region: "eu"}}},
		{"gpt", price.Demand{Service: price.Service{Fast: true}}},
		{"gpt", price.Demand{Searches: 1}},
	} {
		if _, err := catalog(t).Find([]byte(c.model)).Bound(&c.demand); !errors.Is(err, price.ErrUnpriced) {
			t.Errorf("%s, %+v: error %v", c.model, c.demand, err)
		}
	}
}

func TestNoCallWithinItsDemandCostsMoreThanItsBound(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	models := catalog(t)
	rapid.Check(t, func(t *rapid.T) {
		m := models.Find([]byte(rapid.SampledFrom([]string{"claude", "gpt", "qwen", "pair"}).Draw(t, "model")))
		d := price.Demand{
			Service:     price.Service{Tier: rapid.SampledFrom([]price.Tier{price.Auto, price.Flex, price.Priority}).Draw(t, "tier")},
			InputTokens: rapid.Int64Range(1, 2e6).Draw(t, "input"), Choices: rapid.Int64Range(1, 4).Draw(t, "n"),
			LongCache: rapid.Bool().Draw(t, "long"), Audio: rapid.Bool().Draw(t, "audio"),
		}
		bound, _ := m.Bound(&d)
		limit := rapid.Int64Range(1, 1e5).Draw(t, "limit")

		u := price.Usage{Service: d.Service}
		if d.Tier == price.Auto || rapid.Bool().Draw(t, "downgraded") {
			u.Tier = price.Standard
		}
		share := func(left int64, classes ...price.Class) {
			for _, class := range rapid.Permutation(classes).Draw(t, "order") {
				if class != price.CacheWriteLong && class != price.AudioOutput || class == price.CacheWriteLong && d.LongCache ||
					class == price.AudioOutput && d.Audio {
					u.Tokens[class] = left - rapid.Int64Range(0, left).Draw(t, "unused")
					left -= u.Tokens[class]
				}
			}
		}
		share(d.InputTokens, price.Input, price.CacheRead, price.CacheWrite, price.CacheWriteLong)
		share(limit*d.Choices, price.Output, price.Reasoning, price.AudioOutput)
		if cost, held := m.Cost(nil, &u), bound.Base.Plus(bound.PerToken.Times(limit)); cost > held {
			t.Fatalf("%+v cost %s, but %s was held", u, cost, held)
		}
	})
}
