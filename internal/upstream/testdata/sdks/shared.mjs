// What every SDK is asked, and must get. The test's script has 5 tokens and 2 tool steps.
import assert from "node:assert/strict";
import { z } from "zod";

export const text = "tok ".repeat(5);
export const steps = 2;
export const question = "Where is order 1042?";
// This is long enough for every vendor to cache.
export const system = "Answer from the handbook. ".repeat(400);

export const query = z.object({
  order: z.string().regex(/^ORD-\d{4}$/),
  limit: z.number().int().min(5).max(20),
  fields: z.array(z.enum(["status", "address"])).min(1),
});

export const ticket = z.object({
  title: z.string().min(8),
  urgency: z.enum(["low", "high"]),
  score: z.number().min(0).max(1),
  email: z.email(),
  owner: z.object({ id: z.uuid(), since: z.iso.datetime() }).nullable(),
  tags: z.array(z.string()).min(2),
});

// toolLoop hands run a tool that checks its arguments, and expects the text after the scripted steps.
export async function toolLoop(run, schema = query) {
  let calls = 0;
  const lookUp = (input) => {
    schema.parse(input);
    calls++;
    return "shipped";
  };
  assert.equal(await run(lookUp), text);
  assert.equal(calls, steps);
}

export async function joined(stream, textOf) {
  const pieces = [];
  for await (const event of stream) pieces.push(textOf(event) ?? "");
  assert.equal(pieces.filter(Boolean).length, 5);
  return pieces.join("");
}
