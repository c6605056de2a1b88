import assert from "node:assert/strict";
import { GoogleGenAI, Type } from "@google/genai";
import { z } from "zod";
import { joined, query, question, system, text, ticket, toolLoop } from "./shared.mjs";

const { models } = new GoogleGenAI({});
const ask = (config) => ({ model: "gemini-test", contents: question, config: { systemInstruction: system, ...config } });

assert.equal(await joined(await models.generateContentStream(ask()), (chunk) => chunk.text), text);
assert.ok((await models.generateContent(ask())).usageMetadata.cachedContentTokenCount > 2000);

const callable = (lookUp) => ({
  tool: async () => ({ functionDeclarations: [{ name: "look_up", parametersJsonSchema: z.toJSONSchema(query) }] }),
  callTool: async (calls) => calls.map(({ name, args }) => ({ functionResponse: { name, response: { output: lookUp(args) } } })),
});
await toolLoop(async (lookUp) => (await models.generateContent(ask({ tools: [callable(lookUp)] }))).text);
await toolLoop(async (lookUp) => {
  const chunks = await models.generateContentStream(ask({ tools: [callable(lookUp)] }));
  return joined(chunks, (chunk) => chunk.candidates[0].content.parts[0].text);
});

const json = async (config) => JSON.parse((await models.generateContent(ask({ responseMimeType: "application/json", ...config }))).text);
ticket.parse(await json({ responseJsonSchema: z.toJSONSchema(ticket) }));
const counts = { type: Type.ARRAY, minItems: "2", items: { type: Type.OBJECT, properties: { count: { type: Type.INTEGER } } } };
z.array(z.object({ count: z.int() })).length(2).parse(await json({ responseSchema: counts }));

const { embeddings } = await models.embedContent({ model: "embedding-test", contents: ["one", "two"], config: { outputDimensionality: 8 } });
assert.deepEqual(embeddings.map(({ values }) => values.length), [8, 8]);
