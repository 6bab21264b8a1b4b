import assert from "node:assert";
import { chatLines } from "@/test/support/chat-log";
import { row, runCheck, runCheckWith, seconds, withLog } from "./measure";

/** Very many conversations of two turns, where the cost of each request counts and its content does not. */

const CONVERSATIONS = 100_000;
const PAST_THE_LIMIT = 300_000;

function* chats(count: number) {
  yield* chatLines(0.75 * count, { name: "unedited" });
  yield* chatLines(0.25 * count, { name: "edited", editAt: 2, second: count });
}

export async function crowding() {
  for (const count of [CONVERSATIONS / 10, CONVERSATIONS])
    await withLog(chats(count), async (path, size) => {
      const { report, ms, megabytes } = await runCheck(path);
      assert.deepEqual([report.conversations.length, report.findings.length], [count, 0.25 * count]);
      const work = `\`check --json\`, ${count.toLocaleString("en")} conversations, ${size.toFixed(0)} MB`;
      row(work, `${seconds(ms)}; ${megabytes.toFixed(0)} MB of memory`);
    });
  await withLog(chats(PAST_THE_LIMIT), async (path) => {
    const { stderr, ms, megabytes } = await runCheckWith(path);
    assert.match(stderr, /PREFIXSCOPE_MAX_REQUESTS/);
    row(`Refusing ${PAST_THE_LIMIT.toLocaleString("en")} conversations`, `${seconds(ms)}; ${megabytes.toFixed(0)} MB of memory`);
  });
}
