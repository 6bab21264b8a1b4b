import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { resolvePackageFile } from "@/db/package-file";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { formatSseEvent, framesOf } from "@/test/support/wire";
import { bodyOfSize } from "./capturing";
import { row, scratch } from "./measure";
import { prose } from "./traffic";

const EVENTS = 100;
const DELTA = { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: prose("delta", 4) } };
const REPLY = JSON.stringify({ id: "msg_1", content: [{ type: "text", text: DELTA.delta.text.repeat(EVENTS) }] });
const FRAME = framesOf([["chunk", { bytes: Buffer.from(JSON.stringify(DELTA)).toString("base64") }]]);

/** Stands in for the API and for a dashboard. It answers at once, and sends each event of a stream as a chunk of its own. */
function answer({ url }: IncomingMessage, response: ServerResponse) {
  if (url.startsWith("/api")) return response.writeHead(201).end("{}");
  if (!url.endsWith("stream")) return response.setHeader("content-type", "application/json").end(REPLY);
  const isBedrock = url.startsWith("/model");
  response.setHeader("content-type", isBedrock ? "application/vnd.amazon.eventstream" : "text/event-stream");
  for (let event = 0; event < EVENTS; event++) response.write(isBedrock ? FRAME : formatSseEvent(DELTA));
  response.end();
}

export async function capturingPython() {
  if (!process.env.TEST_PYTHON_ENVS) return row("Python's `capture`", "Skipped. Set TEST_PYTHON_ENVS.");
  const server = createServer((request, response) => request.resume().on("end", () => answer(request, response)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const bodyFile = join(scratch, "body.json");
  writeFileSync(bodyFile, bodyOfSize());
  const args = [resolvePackageFile("test/bench/capturing_python.py"), `http://127.0.0.1:${server.address().port}`, bodyFile];
  const env = { ...OFFLINE_ENV, PYTHONPATH: resolvePackageFile("lib/python") };
  try {
    for (const environment of ["current", "older"] as const) {
      const { stdout } = await promisify(execFile)(findPython(environment), args, { env });
      for (const line of stdout.trim().split("\n")) {
        const { work, figures } = JSON.parse(line);
        const columns = "bare; added to a file; added to a dashboard; processor time added to each, with the flush";
        row(`${work}: ${columns}`, figures.map((ms: number) => `${ms.toFixed(2)} ms`).join("; "));
      }
    }
  } finally {
    server.close().closeAllConnections();
  }
}
