import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeAgentTask } from "@/lib/view/finding/agent-task";
import { scratch } from "@/test/support/scratch";
import { showFindings } from "@/test/support/shown-finding";
import { nodeProgram, runUnderTest } from "@/test/support/test-command";

/** An agent with one tool and three questions. `edit` is code that changes `body`, a copy of each request. */
const agent = (edit: string) =>
  nodeProgram(`
    const messages = [];
    for (const content of ["Why?", "How?", "When?"]) {
      messages.push({ role: "user", content });
      for (;;) {
        const tools = [{ name: "search", input_schema: { type: "object" } }];
        const body = structuredClone({ model: "claude-fable-5-1", max_tokens: 99, system: "Be brief.", tools, messages });
        ${edit};
        const reply = JSON.parse(await postWithFetch(JSON.stringify(body)));
        if (reply.error) process.exit(0);
        messages.push({ role: "assistant", content: reply.content });
        const results = reply.content.flatMap(({ id }) => (id ? { type: "tool_result", tool_use_id: id, content: "Found it. ".repeat(30) } : []));
        if (results.length === 0) break;
        messages.push({ role: "user", content: results });
      }
    }`);

test.each([
  ["system_changed", 'body.system = "Today is " + new Date().toISOString().slice(0, 10)'],
  ["history_truncated", "if (messages.length > 40) body.messages.splice(1, 2)"],
  ["tool_result_changed", 'if (messages.length > 40) body.messages[2].content[0].content = "[cleared]"'],
  [
    "thinking_stripped",
    'for (const m of body.messages) if (m.role === "assistant") m.content = m.content.filter((b) => !b.type.endsWith("thinking"))',
  ],
])("the command in the task for %s fails the faulty agent, and passes the fixed one", async (cause, edit) => {
  const log = scratch()("log.jsonl");
  await runUnderTest(["--call", "search", "--steps", "8", "--out", log], agent(edit));
  const shown = (await showFindings(readFileSync(log, "utf8"))).find(({ finding }) => finding.cause === cause);
  const [, flags] = /^prefixscope test (.*)-- COMMAND$/m.exec(writeAgentTask(shown));
  const options = flags.replace("TOOL", "search").trim().split(" ");
  expect(await runUnderTest(options, agent(edit))).toMatchObject({ code: 1, output: expect.stringContaining(cause) });
  expect(await runUnderTest(options, agent(""))).toMatchObject({ code: 0 });
});
