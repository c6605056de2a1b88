// A chat app on the AI SDK: node app.mjs MODEL_URL TOOL_STEPS. It prints its own URL.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as ai from "ai";

const [baseURL, toolSteps] = [process.argv[2], Number(process.argv[3])];

// The simulated model only writes text, so this turns its first answers into tool calls.
const callsTools = {
  async wrapStream({ doStream, params }) {
    const result = await doStream();
    const step = params.prompt.filter((message) => message.role === "tool").length;
    if (step >= toolSteps) return result;
    const asToolCall = new TransformStream({
      transform(part, controller) {
        if (part.type === "finish") {
          controller.enqueue({ type: "tool-call", toolCallId: `call-${step}`, toolName: "search", input: '{"query":"returns"}' });
        }
        if (!part.type.startsWith("text-")) controller.enqueue(part);
      },
    });
    return { ...result, stream: result.stream.pipeThrough(asToolCall) };
  },
};

const model = ai.wrapLanguageModel({ model: createOpenAICompatible({ name: "simulated", baseURL })("sim-1"), middleware: callsTools });
const search = ai.tool({
  inputSchema: ai.jsonSchema({ type: "object", properties: { query: { type: "string" } } }),
  execute: async () => ["Within 30 days."],
});

const server = createServer(async (request, response) => {
  if (request.method !== "POST" || request.url !== "/api/chat") return response.writeHead(404).end();
  const checked = await ai.safeValidateUIMessages({ messages: (await json(request)).messages });
  if (!checked.success) return response.writeHead(400).end(checked.error.message);
  const messages = await ai.convertToModelMessages(checked.data);
  ai.streamText({ model, messages, tools: { search }, stopWhen: ai.stepCountIs(10), maxRetries: 0, onError() {} })
    .pipeUIMessageStreamToResponse(response);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
