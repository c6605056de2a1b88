// A chat app on the AI SDK with a login, which keeps its threads itself: node threads.mjs MODEL_URL SETTINGS.
// SETTINGS is JSON. Its historyMillis is how long it takes to load a thread's earlier turns, and orderMillis how long the tool
// getOrder takes. The app prints its own URL.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import * as ai from "ai";

const { historyMillis = 0, orderMillis = 80 } = JSON.parse(process.argv[3]);
const model = createOpenAICompatible({ name: "simulated", baseURL: process.argv[2], includeUsage: true })("sim-1");
const sessions = new Set();
const threads = new Map();

const takes = (millis) => ai.tool({ inputSchema: ai.jsonSchema({ type: "object", properties: {} }), execute: () => sleep(millis, "done") });
const tools = { getOrder: takes(orderMillis) };

function logIn({ password }, response) {
  if (password !== "the password of the test") return response.writeHead(401).end();
  const session = `session=${randomUUID()}`;
  sessions.add(session);
  response.writeHead(303, { "Set-Cookie": `${session}; Path=/; HttpOnly`, Location: "/" }).end();
}

function openThread(_, response) {
  const id = randomUUID();
  threads.set(id, []);
  response.writeHead(201, { "Content-Type": "application/json" }).end(JSON.stringify({ id }));
}

async function chat({ id, message }, response) {
  const earlier = threads.get(id);
  if (!earlier) return response.writeHead(404).end("no such thread");
  if (earlier.length > 0) await sleep(historyMillis);
  const messages = await ai.validateUIMessages({ messages: [...earlier, message] });
  const prompt = await ai.convertToModelMessages(messages);
  ai.streamText({ model, messages: prompt, tools, stopWhen: ai.stepCountIs(10), maxRetries: 0 }).pipeUIMessageStreamToResponse(response, {
    originalMessages: messages,
    generateMessageId: randomUUID,
    onFinish: (finished) => threads.set(id, finished.messages),
  });
}

const routes = { "/api/login": logIn, "/api/threads": openThread, "/api/chat": chat };

const server = createServer(async (request, response) => {
  const route = request.method === "POST" && routes[request.url];
  if (!route) return response.writeHead(404).end();
  if (route !== logIn && !sessions.has(request.headers.cookie)) return response.writeHead(307, { Location: "/login" }).end();
  await route(await json(request), response);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
