import assert from "node:assert/strict";
import { anthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { openai } from "@ai-sdk/openai";
import { embed, generateText, Output, stepCountIs, streamText, tool } from "ai";
import { joined, query, question, system, text, ticket, toolLoop } from "./shared.mjs";

// This provider reads no base URL from the environment.
const google = createGoogleGenerativeAI({ baseURL: `${process.env.GOOGLE_GEMINI_BASE_URL}/v1beta` });

for (const model of [openai("gpt-test"), openai.chat("gpt-test"), anthropic("claude-sonnet-4-5"), google("gemini-test")]) {
  console.log(model.provider);
  const asked = { model, system, prompt: question, maxRetries: 0 };
  assert.equal(await joined(streamText(asked).textStream, (piece) => piece), text);
  // Google's provider leaves patterns and most bounds out of the request, so no model could know them.
  const isGoogle = model.provider.startsWith("google");
  const inputSchema = isGoogle ? query.pick({ fields: true }) : query;
  const schema = isGoogle ? ticket.omit({ tags: true }) : ticket;
  for (const send of [streamText, generateText]) {
    await toolLoop(async (lookUp) => {
      const tools = { look_up: tool({ inputSchema, execute: lookUp }) };
      return (await send({ ...asked, tools, stopWhen: stepCountIs(10) })).text;
    }, inputSchema);
    schema.parse(await (await send({ ...asked, output: Output.object({ schema }) })).output);
  }
}

assert.equal((await embed({ model: openai.embedding("text-embedding-3-large"), value: question })).embedding.length, 3072);
assert.equal((await embed({ model: google.embedding("embedding-test"), value: question })).embedding.length, 3072);
