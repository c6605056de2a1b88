// A chat route on the AI SDK. It knows nothing of tokenlag: the SDK reads OPENAI_BASE_URL and OPENAI_API_KEY by itself.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, streamText } from "ai";
import { instructions, searchReviews } from "./shop.js";

const model = openai("gpt-4.1-mini");

async function chat(request, response) {
  // Without this, the model would go on, at your cost, after the reader has left.
  const reader = new AbortController();
  response.on("close", () => reader.abort());

  const messages = await convertToModelMessages((await json(request)).messages);
  const reviews = await searchReviews(20);
  const answer = streamText({
    model,
    system: instructions,
    // What differs between requests comes last, so that the start of the prompt stays cached.
    messages: [...messages, { role: "user", content: reviews.join("\n") }],
    abortSignal: reader.signal,
  });
  answer.pipeUIMessageStreamToResponse(response);
}

createServer((request, response) => {
  if (request.method !== "POST" || request.url !== "/api/chat") {
    response.writeHead(404).end();
    return;
  }
  chat(request, response).catch((error) => {
    console.error(error);
    response.writeHead(500).end();
  });
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
