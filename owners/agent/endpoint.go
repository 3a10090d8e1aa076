package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

const (
	defaultSilence = 2 * time.Minute
	maxReply       = 64 << 20 // of a stream, in which every token has an envelope
	maxAttempts    = 4
	longestPause   = time.Minute
	maxCalls       = 128 // in one turn
)

// An endpoint is a model that speaks the protocol of chat completions.
type endpoint struct {
	model    *settings.Model
	key      string
	silence  time.Duration
	progress func(string)
	// extra are members of the request that the library would drop, as it does a temperature of 0.
	extra []string
}

func newEndpoint(env *place.Env, model *settings.Model) (*endpoint, error) {
	e := &endpoint{model: model, key: model.APIKey, silence: cmp.Or(time.Duration(min(model.TimeoutSec, 1e6)*float64(time.Second)), defaultSilence)}
	if model.KeyEnv != "" {
		if e.key = strings.TrimSpace(env.Getenv(model.KeyEnv)); e.key == "" {
			return nil, fault.New(fault.Unavailable, "The key of the model %s is in the variable %s, which is not set where obf-sidecar runs.", redact.Quote(model.ID), redact.Quote(model.KeyEnv))
		}
	}
	if e.key != "" && !mcp.Confidential(model.Endpoint) {
		return nil, fault.New(fault.Refused, "The key of the model %s would go to another machine over plain HTTP.", redact.Quote(model.ID))
	}
	return e, nil
}

// A redirect could lead the prompt to an address that was not approved.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errors.New("it redirects to another address") }}

// An exchange is one turn. It implements the library's HTTPDoer, so that every byte that arrives puts off the end.
type exchange struct {
	*endpoint
	io.ReadCloser
	alarm *time.Timer
}

// Do tries again while the endpoint says that it is busy or broken. Nothing has come of such a request.
func (x *exchange) Do(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if extra := mcp.Object(x.extra...); len(extra) > 2 {
		body = slices.Concat(extra[:len(extra)-1], []byte(","), body[1:])
	}
	for attempt := 1; ; attempt++ {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		x.alarm.Reset(x.silence)
		response, err := client.Do(r.Clone(r.Context()))
		if err != nil {
			return nil, err
		}
		pause := 250 * time.Millisecond << attempt
		if seconds, err := strconv.ParseFloat(response.Header.Get("Retry-After"), 64); err == nil {
			pause = time.Duration(min(seconds, 1e6) * float64(time.Second))
		}
		if status := response.StatusCode; status != http.StatusTooManyRequests && status < 500 || attempt == maxAttempts || pause > longestPause {
			x.ReadCloser, response.Body = http.MaxBytesReader(nil, response.Body, maxReply), x
			return response, nil
		}
		response.Body.Close()
		x.alarm.Stop()
		x.progress(fmt.Sprintf("the model answers %d, and is asked again in %v", response.StatusCode, pause))
		select {
		case <-time.After(pause):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
}

func (x *exchange) Read(p []byte) (int, error) {
	x.alarm.Reset(x.silence)
	return x.ReadCloser.Read(p)
}

// turn returns the model's next message, whole.
func (e *endpoint) turn(outer context.Context, request openai.ChatCompletionRequest) (openai.ChatCompletionMessage, error) {
	ctx, cancel := context.WithCancelCause(outer)
	defer cancel(nil)
	x := &exchange{endpoint: e, alarm: time.AfterFunc(e.silence, func() { cancel(fmt.Errorf("it was silent for %v", e.silence)) })}
	defer x.alarm.Stop()
	config := openai.DefaultConfig(e.key)
	config.BaseURL, config.HTTPClient, config.EmptyMessagesLimit = strings.TrimSuffix(e.model.Endpoint, "/"), x, 1<<16
	var message openai.ChatCompletionMessage
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, request)
	if err == nil {
		defer stream.Close() //nolint:errcheck // it is only read
		message, err = gather(stream)
	}
	if err == nil || outer.Err() != nil {
		return message, context.Cause(outer)
	}
	return message, e.failure(cmp.Or(context.Cause(ctx), err))
}

// failure words an error. What the endpoint says may repeat the prompt, so it is not logged.
func (e *endpoint) failure(err error) error {
	what, said := err.Error(), ""
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		what, said = fmt.Sprint("it answers with status ", refusal.HTTPStatusCode), string(refusal.Body)
	} else if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		what, said = strings.TrimSuffix(fmt.Sprint("it answers with an error ", refusal.HTTPStatusCode), " 0"), refusal.Message
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		what = failed.Err.Error() // without the address
	}
	text := fmt.Sprintf("The model %s at %s has failed: %s.", redact.Quote(e.model.ID), e.model.Origin(), what)
	if e.key != "" {
		said = strings.ReplaceAll(said, e.key, redact.Mask)
	}
	return fault.New(fault.Failed, "%s", strings.TrimSpace(text+" "+redact.Shorten(redact.Secrets(said), 400))).Log(redact.Inert(text))
}

// gather joins the pieces of a stream.
func gather(stream *openai.ChatCompletionStream) (openai.ChatCompletionMessage, error) {
	message := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant}
	var content, reasoning strings.Builder
	var arguments []*strings.Builder
	var finish openai.FinishReason
	places := map[int]int{} // from a call's index in the stream to that in the message
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return message, err
		} else if len(chunk.Choices) == 0 {
			continue
		}
		delta := chunk.Choices[0].Delta
		finish = cmp.Or(chunk.Choices[0].FinishReason, finish)
		content.WriteString(delta.Content + delta.Refusal)
		reasoning.WriteString(delta.ReasoningContent)
		for _, piece := range delta.ToolCalls {
			index := *cmp.Or(piece.Index, new(0))
			// Some endpoints give every call the same index, or none.
			i, known := places[index]
			if !known || piece.ID != "" && piece.ID != message.ToolCalls[i].ID {
				i, places[index] = len(arguments), len(arguments)
				message.ToolCalls, arguments = append(message.ToolCalls, openai.ToolCall{ID: piece.ID, Type: openai.ToolTypeFunction}), append(arguments, &strings.Builder{})
			}
			if i >= maxCalls {
				return message, fmt.Errorf("it makes more than the limit of %d calls at once", maxCalls)
			}
			message.ToolCalls[i].Function.Name = cmp.Or(message.ToolCalls[i].Function.Name, piece.Function.Name)
			arguments[i].WriteString(piece.Function.Arguments)
		}
	}
	for i, text := range arguments {
		message.ToolCalls[i].Function.Arguments = text.String()
	}
	message.Content, message.ReasoningContent = content.String(), reasoning.String()
	switch {
	case finish == "":
		return message, errors.New("its answer broke off, or was no stream of chat completions")
	case finish != openai.FinishReasonLength && finish != openai.FinishReasonContentFilter:
	case len(message.ToolCalls) > 0 || message.Content == "":
		return message, fmt.Errorf("its answer was cut short, for the reason %q", finish)
	default:
		message.Content += fmt.Sprintf("\n\n[The answer was cut short, for the reason %q.]", finish)
	}
	return message, nil
}
