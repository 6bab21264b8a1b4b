import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { capture } from "@/lib/capture";
import { median, msOf, row, scratch } from "./measure";
import { callsOf } from "./traffic";

const ROUNDS = 90;
const BURST = 20;
const BYTES = 400_000;

/** Stands in for the API and for a dashboard, in a process of its own. It answers at once, so no wait hides the wrapper's work. */
const SERVER = `
  const event = "event: ping\\ndata: " + JSON.stringify({ type: "ping", padding: "x".repeat(80) }) + "\\n\\n";
  const server = http.createServer((request, response) => request.resume().on("end", () => {
    if (request.url.startsWith("/api")) return response.writeHead(201).end("{}");
    response.writeHead(200, { "content-type": "text/event-stream" }).write(event);
    setImmediate(() => response.end(event.repeat(100)));
  })).listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

export function bodyOfSize() {
  for (const { request } of callsOf(1, { conversations: 1, turns: 500, form: "compact" }))
    if (request.length >= BYTES) return request;
}

/** Calls follow each other at once, so that the work of logging one counts in the next, or in the flush at the end. */
async function timeBurst({ fetch, flush }, url: string, body: string) {
  const firstBytes = [];
  const ms = await msOf(async () => {
    for (let call = 0; call < BURST; call++) {
      const start = performance.now();
      const reader = (await fetch(`${url}/v1/messages`, { method: "POST", body })).body.getReader();
      await reader.read();
      firstBytes.push(performance.now() - start);
      while (!(await reader.read()).done);
    }
  });
  const flushed = ms + (await msOf(flush));
  return { whole: ms / BURST, flushed: flushed / BURST, alone: firstBytes[0], first: median(firstBytes) };
}

export async function capturing() {
  const server = spawn(process.execPath, ["-e", SERVER]);
  const url = String((await once(server.stdout, "data"))[0]).trim();
  const [body, file] = [bodyOfSize(), join(scratch, "captured.jsonl")];
  const ways = Object.entries({
    bare: { fetch, flush() {} },
    "to a file": capture({ file }),
    "to a dashboard": capture({ url }),
  });
  const times = Object.fromEntries(ways.map(([name]) => [name, []]));
  try {
    // The ways take turns, in every order equally often. The first rounds warm up.
    for (let round = -6; round < ROUNDS; round++) {
      for (const turn of ways.keys()) {
        const [name, way] = ways.at((round + (round % 2 ? -turn : turn)) % ways.length);
        const time = await timeBurst(way, url, body);
        if (round >= 0) times[name].push(time);
      }
      rmSync(file);
    }
  } finally {
    server.kill();
  }
  const ms = (name: string, key: string) => median(times[name].map((time) => time[key]));
  for (const [name] of ways) {
    const figures = ["whole", "flushed", "alone", "first"].map((key) => ms(name, key) - (name === "bare" ? 0 : ms("bare", key)));
    const work = name === "bare" ? `A streamed call of ${Math.round(body.length / 1000)} kB` : `Added by \`capture\` ${name}`;
    row(
      `${work}: whole call; with its share of the flush; first byte alone; first byte in a burst`,
      figures.map((figure) => `${figure.toFixed(2)} ms`).join("; "),
    );
  }
}
