package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// sdks is both official clients, pointed at one server. Each of its calls sums
// up the reply, without the ids and times that differ from call to call.
type sdks struct {
	ctx       context.Context
	openai    openai.Client
	anthropic anthropic.Client
	// header is the latest reply's.
	header http.Header
}

func newSDKs(ctx context.Context, url, key string) *sdks {
	s := &sdks{ctx: ctx}
	client := &http.Client{Transport: s}
	s.openai = openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(key), option.WithHTTPClient(client), option.WithMaxRetries(0))
	s.anthropic = anthropic.NewClient(anthropicoption.WithBaseURL(url), anthropicoption.WithAPIKey(key),
		anthropicoption.WithHTTPClient(client), anthropicoption.WithMaxRetries(0))
	return s
}

func (s *sdks) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		s.header = resp.Header
	}
	return resp, err
}

// sdkCall describes a call to any of the APIs.
type sdkCall struct {
	model, prompt string
	tools, stream bool
}

var citySchema = map[string]any{"type": "object", "properties": map[string]any{"city": map[string]any{"type": "string"}}}

func (s *sdks) chat(c sdkCall) (string, error) {
	params := openai.ChatCompletionNewParams{Model: c.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(c.prompt)}}
	if c.tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "weather", Parameters: citySchema}))
	}
	var reply *openai.ChatCompletion
	var err error
	if c.stream {
		var all openai.ChatCompletionAccumulator
		stream := s.openai.Chat.Completions.NewStreaming(s.ctx, params)
		for stream.Next() {
			all.AddChunk(stream.Current())
		}
		reply, err = &all.ChatCompletion, errors.Join(stream.Err(), stream.Close())
	} else {
		reply, err = s.openai.Chat.Completions.New(s.ctx, params)
	}
	if err != nil {
		return "", err
	}
	summary := fmt.Sprint(reply.Usage.TotalTokens)
	for _, choice := range reply.Choices {
		summary += choice.FinishReason + choice.Message.Content
		for _, call := range choice.Message.ToolCalls {
			summary += call.Function.Name + call.Function.Arguments
		}
	}
	return summary, nil
}

func (s *sdks) completions(c sdkCall) (summary string, err error) {
	params := openai.CompletionNewParams{
		Model: openai.CompletionNewParamsModel(c.model), Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String(c.prompt)},
	}
	add := func(reply *openai.Completion) {
		for _, choice := range reply.Choices {
			summary += choice.Text + string(choice.FinishReason)
		}
	}
	if c.stream {
		stream := s.openai.Completions.NewStreaming(s.ctx, params)
		for stream.Next() {
			add(new(stream.Current()))
		}
		return summary, errors.Join(stream.Err(), stream.Close())
	}
	reply, err := s.openai.Completions.New(s.ctx, params)
	if err == nil {
		add(reply)
	}
	return summary, err
}

func (s *sdks) embeddings(c sdkCall) (string, error) {
	reply, err := s.openai.Embeddings.New(s.ctx, openai.EmbeddingNewParams{
		Model: c.model, Input: openai.EmbeddingNewParamsInputUnion{OfString: openai.String(c.prompt)},
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(reply.Data[0].Embedding, reply.Usage.PromptTokens), nil
}

func (s *sdks) responses(c sdkCall) (summary string, err error) {
	params := responses.ResponseNewParams{Model: c.model, Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(c.prompt)}}
	if c.tools {
		params.Tools = append(params.Tools, responses.ToolParamOfFunction("weather", citySchema, false))
		if c.model == "claude" {
			params.Tools[0].OfFunction.SetExtraFields(map[string]any{"cache_control": anthropic.NewCacheControlEphemeralParam()})
		}
	}
	var reply *responses.Response
	if c.stream {
		stream := s.openai.Responses.NewStreaming(s.ctx, params)
		for stream.Next() {
			event := stream.Current()
			summary, reply = summary+event.Type+event.Delta, &event.Response
		}
		err = errors.Join(stream.Err(), stream.Close())
	} else {
		reply, err = s.openai.Responses.New(s.ctx, params)
	}
	if err != nil {
		return "", err
	}
	for _, item := range reply.Output {
		summary += item.Name + item.AsFunctionCall().Arguments
	}
	return fmt.Sprint(summary, reply.OutputText(), reply.Usage.TotalTokens), nil
}

// messages calls as a coding agent does: on the beta route, with metadata,
// thinking and prompt caching.
func (s *sdks) messages(c sdkCall) (string, error) {
	params := anthropic.BetaMessageNewParams{
		Model: c.model, MaxTokens: 2048,
		Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock(c.prompt))},
		System:   []anthropic.BetaTextBlockParam{{Text: "Be brief.", CacheControl: anthropic.NewBetaCacheControlEphemeralParam()}},
		Thinking: anthropic.BetaThinkingConfigParamOfEnabled(1024),
		Metadata: anthropic.BetaMetadataParam{UserID: anthropic.String("agent-1")},
		Betas:    []anthropic.AnthropicBeta{"interleaved-thinking-2025-05-14"},
	}
	if c.tools {
		params.Tools = append(params.Tools, anthropic.BetaToolUnionParam{OfTool: &anthropic.BetaToolParam{
			Name: "weather", InputSchema: anthropic.BetaToolInputSchemaParam{Properties: citySchema["properties"]},
		}})
	}
	reply := &anthropic.BetaMessage{}
	var err error
	if c.stream {
		stream := s.anthropic.Beta.Messages.NewStreaming(s.ctx, params)
		for err == nil && stream.Next() {
			err = reply.Accumulate(stream.Current())
		}
		err = errors.Join(err, stream.Err(), stream.Close())
	} else {
		reply, err = s.anthropic.Beta.Messages.New(s.ctx, params)
	}
	if err != nil {
		return "", err
	}
	var summary strings.Builder
	for _, block := range reply.Content {
		summary.WriteString(block.Text + block.Name + string(block.Input))
	}
	return fmt.Sprint(summary.String(), reply.StopReason, reply.Usage.InputTokens, reply.Usage.OutputTokens), nil
}
