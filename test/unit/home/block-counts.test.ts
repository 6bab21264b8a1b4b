import { expect, test } from "vitest";
import { buildSummary } from "@/lib/report/build-summary";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { judge } from "@/test/support/judge";
import { sampleLog } from "@/test/support/sample-logs";

const edited = { name: "edited", turns: 5, body: datedPrompt([3]) };
const withoutThinking = (log: string) =>
  log.replace(/^.+$/gm, (line) => {
    const record = JSON.parse(line);
    for (const message of record.request.body.messages.filter(({ role }) => role === "assistant")) message.content.shift();
    return JSON.stringify(record);
  });

test.each([
  ["dropped", agentLog(edited), "broken", 2, 0],
  ["rejected", agentLog({ ...edited, api: "reject" }), "broken", 2, 0],
  ["stripped", withoutThinking(agentLog({ name: "stripped", turns: 4 })), "reasoning_lost", 3, 0],
  ["unreadable for another model", sampleLog("model-switch"), "reasoning_lost", 13, 0],
  ["not checked", agentLog({ ...edited, model: "claude-opus-5" }), "at_risk", 0, 2],
  ["let through", sampleLog("clock-let-through"), "broken", 0, 12],
])("blocks that were %s", async (_, log, status, blocksLost, blocksAtRisk) => {
  const counts = { blocksLost, blocksAtRisk };
  expect(buildSummary((await judge(log)).examination)).toMatchObject({ status, ...counts, causes: [counts] });
});

test("a block that was at risk and is then stripped counts once, as lost", async () => {
  const lines = [...agentLines({ ...edited, model: "claude-opus-5" })];
  const { examination } = await judge(lines.slice(0, 4).join("") + withoutThinking(lines[4]));
  expect(buildSummary(examination)).toMatchObject({
    blocksLost: 4,
    blocksAtRisk: 0,
    causes: [
      { cause: "system_changed", blocksLost: 0, blocksAtRisk: 2 },
      { cause: "thinking_stripped", blocksLost: 4, blocksAtRisk: 0 },
    ],
  });
});
