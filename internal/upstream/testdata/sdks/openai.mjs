import assert from "node:assert/strict";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { joined, query, question, system, text, ticket, toolLoop } from "./shared.mjs";

const client = new OpenAI({ maxRetries: 0 });
const model = "gpt-test";
const messages = [{ role: "system", content: system }, { role: "user", content: question }];

const chunks = await client.chat.completions.create({ model, messages, stream: true });
assert.equal(await joined(chunks, (chunk) => chunk.choices[0].delta.content), text);
for (const stream of [true, false]) {
  await toolLoop((lookUp) => {
    const tools = [zodFunction({ name: "look_up", parameters: query, function: lookUp })];
    return client.chat.completions.runTools({ model, messages, tools, stream }).finalContent();
  });
}
const format = { model, messages, response_format: zodResponseFormat(ticket, "ticket") };
ticket.parse((await client.chat.completions.stream(format).finalChatCompletion()).choices[0].message.parsed);
const again = await client.chat.completions.parse(format);
ticket.parse(again.choices[0].message.parsed);
assert.ok(again.usage.prompt_tokens_details.cached_tokens > 2000);

const asked = { model, instructions: system, input: question };
const events = client.responses.stream(asked);
assert.equal(await joined(events, (event) => event.delta), text);
assert.equal((await events.finalResponse()).output[0].content[0].text, text);
for (const send of [(request) => client.responses.stream(request).finalResponse(), (request) => client.responses.parse(request)]) {
  await toolLoop(async (lookUp) => {
    const tools = [zodResponsesFunction({ name: "look_up", parameters: query })];
    let response = await send({ ...asked, tools });
    for (let call; (call = response.output[0]).type === "function_call"; ) {
      const input = [{ type: "function_call_output", call_id: call.call_id, output: lookUp(call.parsed_arguments) }];
      response = await send({ ...asked, tools, input, previous_response_id: response.id });
    }
    assert.ok(response.usage.input_tokens_details.cached_tokens > 2000);
    return response.output[0].content[0].text;
  });
  ticket.parse((await send({ ...asked, text: { format: zodTextFormat(ticket, "ticket") } })).output_parsed);
}

const packed = await client.embeddings.create({ model: "text-embedding-3-small", input: ["one", "two"] });
const plain = await client.embeddings.create({ model: "text-embedding-3-small", input: "two", encoding_format: "float" });
assert.equal(packed.data[1].embedding.length, 1536);
assert.deepEqual([...packed.data[1].embedding], plain.data[0].embedding.map(Math.fround));

await assert.rejects(client.moderations.create({ input: question }), /no route POST \/v1\/moderations/);
