package wire

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tokenlag/tokenlag/internal/probe/protocol"
	"github.com/tidwall/gjson"
)

// bedrock is ConverseStream.
type bedrock struct{}

func init() { codecs[protocol.Bedrock] = bedrock{} }

// BedrockRegion returns the AWS region that a URL's host names, if any.
func BedrockRegion(address *url.URL) string {
	if match := protocol.BedrockHost.FindStringSubmatch(address.Hostname()); match != nil {
		return match[1]
	}
	return ""
}

// complete escapes the colons and slashes of a model ID or an ARN, as the AWS SDKs do.
func (bedrock) complete(address *url.URL, model string) {
	base := protocol.Named(protocol.Bedrock).Path.ReplaceAllString(trimmedPath(address), "")
	setPath(address, base+"/model/"+strings.ReplaceAll(url.PathEscape(model), ":", "%3A")+"/converse-stream")
}

func (bedrock) body(request Request) object {
	request = request.prefixed()
	messages := make([]object, len(request.Messages))
	for i, message := range request.Messages {
		content := textParts(message.Content)
		if i == len(messages)-1 && request.Dialect.marksCache(request.Work) {
			content = append(content, object{"cachePoint": object{"type": "default"}})
		}
		messages[i] = object{"role": message.Role, "content": content}
	}
	body := object{
		"messages":        messages,
		"inferenceConfig": request.withTemperature(object{"maxTokens": request.MaxTokens}),
	}
	if request.System != "" {
		body["system"] = textParts(request.System)
	}
	if tools := request.toolObjects("inputSchema"); len(tools) > 0 {
		for i, tool := range tools {
			tool["inputSchema"] = object{"json": tool["inputSchema"]}
			tools[i] = object{"toolSpec": tool}
		}
		config := object{"tools": tools}
		if request.RequireTool {
			config["toolChoice"] = object{"any": object{}}
		}
		body["toolConfig"] = config
	}
	return body
}

func (bedrock) framer(string) framer { return &awsFramer{} }

func (bedrock) decode(e event, answer *Answer) {
	if code, isException := strings.CutPrefix(string(e.name), awsException); isException {
		answer.failWithCode(code, strings.TrimSuffix(code+": "+ErrorText(e.data), ": "))
		return
	}
	payload, ok := answer.parse(e)
	if !ok {
		return
	}
	switch string(e.name) {
	case "contentBlockStart":
		answer.addTool(payload.Get("start.toolUse.name").Str)
	case "contentBlockDelta":
		delta := payload.Get("delta")
		answer.addText(delta.Get("text").Str)
		answer.addReasoning(delta.Get("reasoningContent.text").Str)
		answer.sealed = answer.sealed || isSet(delta.Get("reasoningContent.signature")) || isSet(delta.Get("reasoningContent.redactedContent"))
		answer.addTool(delta.Get("toolUse.input").Str)
	case "messageStop":
		answer.finish(cmp.Or(payload.Get("stopReason").Str, "end_turn"), payload.Get("additionalModelResponseFields.stop_details"))
	case "metadata":
		answer.readConverseUsage(payload)
		answer.ended = answer.finished
	}
}

func (a *Answer) readConverseUsage(payload gjson.Result) {
	usage := payload.Get("usage")
	a.setSplitInput(usage.Get("inputTokens"), usage.Get("cacheReadInputTokens"), usage.Get("cacheWriteInputTokens"))
	setCount(&a.OutputTokens, usage.Get("outputTokens"))
	a.summarised = true // The count includes any thinking, and Bedrock does not say how much.
	a.setModel(payload.Get("trace.promptRouter.invokedModelId").Str)
}
