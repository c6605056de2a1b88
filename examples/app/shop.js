// What the assistant knows. A real app has a database and a search index here.
import { setTimeout } from "node:timers/promises";

const items = Array.from({ length: 100 }, (_, i) => `Lamp ${i + 1} costs ${20 + i} euros and ships within ${1 + (i % 4)} days.`);

// The same for every request, and long enough for a provider to cache.
export const instructions = `You answer for a shop that sells lamps. This is its catalogue.\n${items.join("\n")}`;

export async function searchReviews(limit) {
  await setTimeout(5);
  return Array.from({ length: limit }, (_, i) => `A review of lamp ${i + 1}: it came on time, gives a warm light and has a cord of two metres.`);
}
