// Starts the gateway as it is published, with a hook before each of its calls that a test can slow down.
import { Server } from "node:http";
import { setTimeout } from "node:timers/promises";

const hookMillis = 0;
const send = globalThis.fetch;
globalThis.fetch = async (...request) => {
  await setTimeout(hookMillis);
  return send(...request);
};

// The gateway has no setting for its address, and would listen on every interface.
const listen = Server.prototype.listen;
Server.prototype.listen = function (port) {
  return listen.call(this, port, "127.0.0.1");
};

await import("@portkey-ai/gateway/build/start-server.js");
