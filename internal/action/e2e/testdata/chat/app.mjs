// A chat app on the AI SDK that knows nothing of tokenlag.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { openai } from "@ai-sdk/openai";
import { convertToModelMessages, streamText } from "ai";

const retrievalMillis = 0;

createServer(async (request, response) => {
  if (request.method !== "POST" || request.url !== "/api/chat") return response.writeHead(404).end();
  const messages = await convertToModelMessages((await json(request)).messages);
  await sleep(retrievalMillis);
  streamText({ model: openai("gpt-4o-mini"), messages }).pipeUIMessageStreamToResponse(response);
}).listen(process.env.PORT, "127.0.0.1");
