import { expect, test } from "vitest";
import { CallOrigins } from "@/lib/cli/test/call-origins";
import { CALL_HEADER } from "@/lib/cli/test/hooks/contract";
import { RunLog } from "@/lib/cli/test/run-log";
import { scratch } from "@/test/support/scratch";

const record = (testName: string) => JSON.stringify({ testName, frames: [{ file: "/app/agent.js", line: 7 }] });

/** Logs one call for each id, and returns the origin that is found for each line. */
async function findOrigins(files: Record<string, string>, callIds: (string | null)[]) {
  const path = scratch(files);
  const log = new RunLog(path("run.jsonl"), []);
  const origins = new CallOrigins(path("calls"));
  for (const [index, callId] of callIds.entries()) {
    const call = {
      url: "/v1/messages",
      headers: new Map(callId === null ? [] : [[CALL_HEADER, callId]]),
      body: Buffer.from(JSON.stringify({ model: "claude-fable-5-1", messages: [{ role: "user", content: "Hello." }] })),
      startedAt: 1_800_000_000_000 - index,
      response: { status: 400, id: `req_${index}`, body: Buffer.from("{}") },
    };
    log.add(call);
    origins.observe(call);
  }
  const logged = await log.read();
  return callIds.map((_, index) => origins.find(logged, index));
}

test("each line of the log gets its own call's record, though the requests are alike", async () => {
  const found = await findOrigins({ "calls/a-0": record("first"), "calls/b-0": record("last") }, ["a-0", null, "b-0"]);
  expect(found).toEqual([JSON.parse(record("first")), undefined, JSON.parse(record("last"))]);
});

test("a record that is missing, cut off or outside the folder gives no origin", async () => {
  const files = { "calls/cut": record("cut").slice(0, 30), outside: record("outside") };
  expect(await findOrigins(files, ["missing", "cut", "../outside"])).toEqual([undefined, undefined, undefined]);
});

test("only frames with an absolute path and a line are kept", async () => {
  const frames = [
    null,
    { file: "agent.js", line: 1 },
    { file: "/a.js", line: 0 },
    { file: "/a.js", line: null },
    { file: "/a.js", line: 2 },
  ];
  const [origin] = await findOrigins({ "calls/odd": JSON.stringify({ testName: 7, frames }) }, ["odd"]);
  expect(origin).toEqual({ testName: null, frames: [{ file: "/a.js", line: 2 }] });
});
