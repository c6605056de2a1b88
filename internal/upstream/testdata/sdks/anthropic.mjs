import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { joined, query, question, system, text, ticket, toolLoop } from "./shared.mjs";

const client = new Anthropic({ maxRetries: 0 });
const asked = {
  model: "claude-test",
  max_tokens: 1024,
  system: [{ type: "text", text: system, cache_control: { type: "ephemeral" } }],
  messages: [{ role: "user", content: question }],
};

const stream = client.messages.stream(asked);
assert.equal(await joined(stream, (event) => event.delta?.text), text);
const written = (await stream.finalMessage()).usage.cache_creation_input_tokens;
assert.ok(written > 2000);
assert.equal((await client.messages.create(asked)).usage.cache_read_input_tokens, written);

for (const stream of [true, false]) {
  await toolLoop(async (lookUp) => {
    const tools = [betaZodTool({ name: "look_up", description: "Finds an order.", inputSchema: query, run: lookUp })];
    return (await client.beta.messages.toolRunner({ ...asked, tools, stream }).runUntilDone()).content[0].text;
  });
}

const structured = { ...asked, output_config: { format: zodOutputFormat(ticket) } };
ticket.parse((await client.messages.parse(structured)).parsed_output);
ticket.parse((await client.messages.stream(structured).finalMessage()).parsed_output);
