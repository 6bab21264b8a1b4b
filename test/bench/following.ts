import assert from "node:assert";
import { EventEmitter, once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { chatLines } from "@/test/support/chat-log";
import { spawnCommand } from "@/test/support/server";
import { memoryOf, msOf, row, seconds, withLog } from "./measure";

/** `upload --follow` on a long file. The server only counts lines, so that the figures are the command's own. */

const CALLS = 200_000;
const ADDED = 30;

/** On Linux, over all its threads. The command looks twice a second, so the time until a line arrives says nothing. */
function processorMsOf(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

async function startCounter() {
  const uploads = new EventEmitter();
  let lines = 0;
  const server = createServer(async (request, response) => {
    lines += (await text(request)).split("\n").length - 1;
    response.writeHead(201).end('{"sessions":[]}');
    uploads.emit("upload");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  async function waitFor(count: number) {
    while (lines < count) await once(uploads, "upload", { signal: AbortSignal.timeout(120_000) });
    assert.equal(lines, count);
  }
  return { url: `http://127.0.0.1:${server.address().port}`, waitFor, close: () => server.close() };
}

async function measure(calls: number) {
  const counter = await startCounter();
  return withLog(chatLines(calls / 2, { name: "written" }), async (path) => {
    const { child, ended } = spawnCommand(["upload", "--follow", "--url", counter.url, path]);
    const catchUpMs = await msOf(() => counter.waitFor(calls));
    let sent = calls;
    const addLines = async (name: string, count: number) => {
      for (const line of chatLines(count / 2, { name })) {
        appendFileSync(path, line);
        await counter.waitFor(++sent);
      }
    };
    await addLines("warm", 4);
    const before = processorMsOf(child.pid);
    await addLines("added", ADDED);
    const lineMs = (processorMsOf(child.pid) - before) / ADDED;
    const megabytes = memoryOf(child.pid).peak;
    child.kill("SIGINT");
    assert.equal((await ended).code, 0);
    counter.close();
    return { catchUpMs, lineMs, megabytes };
  });
}

export async function following() {
  const tenth = await measure(CALLS / 10);
  const whole = await measure(CALLS);
  const sizes = `${CALLS.toLocaleString("en")} calls and ${(CALLS / 10).toLocaleString("en")}`;
  row(`\`upload --follow\`, sending a file of ${sizes}`, `${seconds(whole.catchUpMs)} against ${seconds(tenth.catchUpMs)}`);
  row("Processor time for one more line after those", `${whole.lineMs.toFixed(0)} ms against ${tenth.lineMs.toFixed(0)} ms`);
  row("Its peak memory", `${whole.megabytes.toFixed(0)} MB against ${tenth.megabytes.toFixed(0)} MB`);
}
