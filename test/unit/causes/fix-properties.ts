import { expect } from "vitest";
import { applyFix } from "@/test/support/apply-fix";
import { Agent, Transcript } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { blocksOf, referenceVerdicts } from "@/test/support/reference-api";

/** The properties that every fix must have, stated without the engine's code. */

/** Plays a client that applies a finding's fix to the request that shows it, and then continues for two more turns. */
export function follow(records, { fix, firstRequest: { index } }) {
  const past = records.slice(0, index);
  const last = past.findLast(({ response }) => response?.status === 200);
  const [meant, sent] = [records[index].request.body, last?.request.body ?? { messages: [] }];
  const fixed = applyFix(fix.steps, meant, last ? { body: sent, reply: last.response.body.content } : null);

  const log = Object.assign(new Transcript(), { records: [...past], clock: Date.parse(records[index].timestamp) });
  const nextId = log.nextId.bind(log);
  log.nextId = (prefix) => nextId(`${prefix}_fixed`);
  const betas = [...new Set([...headersFor(meant), ...headersFor(sent), ...fix.betaHeaders])];
  const request = { url: records[index].request.url, headers: { "anthropic-beta": betas.join(",") } };
  const agent = Object.assign(new Agent({}, log), { body: structuredClone(fixed), request });
  // A request for a summary is sent once, and its reply is not a turn.
  if (fixed.compaction) agent.send(undefined);
  else agent.turns(3);
  return { fix, index, meant, sent, reply: last?.response.body.content ?? [], fixed, agent };
}

const HEADERS = {
  "thinking-binding-controls-2026-08-01": /"block_binding"/,
  "mid-conversation-system-clear-at-2026-08-21": /"clear_at"/,
  "mid-conversation-output-config-2026-07-01": /"role":"system"[^}]*"output_config"/,
  "mid-conversation-tool-changes-2026-07-01": /"tool_(addition|removal)"/,
  "inline-tools-2026-09-15": /"tool_definition"/,
  "context-management-2025-06-27": /"clear_(tool_uses|thinking)_/,
  "server-side-fallback-2026-07-01": /"fallbacks"/,
};
const headersFor = (body) => Object.keys(HEADERS).filter((name) => HEADERS[name].test(JSON.stringify(body)));

const stringsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn));
const linesIn = (texts) =>
  texts
    .flatMap((text) => text.split("\n"))
    .map((line) => line.trim())
    .filter((line) => line.length > 6);
const blocksBy = (body, role) =>
  body.messages.filter((message) => message.role === role).flatMap(({ content }) => blocksOf(content));
const textsOf = (blocks) =>
  blocks.flatMap(
    (block) => block.text ?? (block.type === "tool_result" ? textsOf(blocksOf(block.content)) : stringsIn(block.input)),
  );
const operatorLines = (body) => linesIn(textsOf([...blocksOf(body.system), ...blocksBy(body, "system")]));
const userLines = (body) => linesIn(blocksBy(body, "user").flatMap(({ text }) => text ?? []));
const resultLines = (body) => linesIn(textsOf(blocksBy(body, "user").filter(({ type }) => type === "tool_result")));
const allLines = (body) => [
  ...operatorLines(body),
  ...userLines(body),
  ...resultLines(body),
  ...linesIn(textsOf(blocksBy(body, "assistant"))),
  ...linesIn((body.tools ?? []).map(({ description = "" }) => description)),
];
const within = (lines, texts) => lines.filter((line) => texts.some((text) => text.includes(line)));

/** The fix gives no text more authority than it had, and quotes nothing that the edit removed. */
export function expectSafe({ fix, meant, sent, fixed }) {
  const added = (linesOf) => linesOf(fixed).filter((line) => ![...linesOf(meant), ...linesOf(sent)].includes(line));
  const untrusted = [meant, sent].flatMap((body) => [
    ...userLines(body),
    ...resultLines(body),
    ...linesIn(textsOf(blocksBy(body, "assistant"))),
  ]);
  expect(within(untrusted, added(operatorLines)), "others' words in a system-role message").toEqual([]);
  expect(within([...resultLines(meant), ...resultLines(sent)], added(userLines)), "a tool's output outside its result").toEqual(
    [],
  );
  const removed = allLines(sent).filter((line) => !allLines(meant).some((kept) => kept.includes(line)));
  expect(within(removed, stringsIn(fix)), "removed text").toEqual([]);
}

/** The tools on offer, as the model sees them. A version suffix such as `_v2` is ignored, since a fix may rename a tool. */
function toolsOf(body) {
  if (body.tool_choice?.type === "none") return [];
  const nameOf = (tool) => tool.name ?? tool.mcp_server_name ?? tool.server_name;
  const declared = new Map((body.tools ?? []).map((tool) => [nameOf(tool), tool]));
  const offered = new Map([...declared].filter(([, tool]) => !tool.defer_loading));
  for (const { type, tool } of blocksBy(body, "system").filter((block) => block.tool)) {
    const name = nameOf(tool.definition ?? tool);
    if (!tool.definition) expect(declared.has(name), `the tool ${name} is declared`).toBe(true);
    if (type === "tool_removal") offered.delete(name);
    else offered.set(name, tool.definition ?? declared.get(name));
  }
  return [...offered]
    .map(([name, tool]) => JSON.stringify([name.replace(/_v\d$/, ""), tool.description, tool.input_schema]))
    .sort();
}

/** Reduces a line to its letters and digits, since a reformatted line tells the model nothing new. */
const gist = (text) => [...text.normalize().replace(/[^\p{L}\p{N}]/gu, "")].sort().join("");

/** The model still learns everything that the edit said, unless the fix treats the edit as a mistake (`undone`). */
export function expectComplete({ fix, meant, sent, fixed }, undone: boolean) {
  const heard = [...operatorLines(fixed), ...userLines(fixed)];
  const missing = [...operatorLines(meant), ...userLines(meant)].filter(
    (line) => !heard.some((heardLine) => heardLine.includes(line) || gist(heardLine) === gist(line)),
  );
  if (!undone) expect({ missing, tools: toolsOf(fixed) }).toEqual({ missing: [], tools: toolsOf(meant) });
  const unchanged = [...operatorLines(sent), ...userLines(sent)].filter((line) => allLines(meant).includes(line));
  expect(within(unchanged, stringsIn(fix.steps)), "unchanged text").toEqual([]);
  for (const { mcp_server_name } of (fixed.tools ?? []).filter((tool) => tool.mcp_server_name))
    expect(fixed.mcp_servers.map(({ name }) => name)).toContain(mcp_server_name);
  for (const text of stringsIn(fix.steps.map(({ message, blocks, tools, fields }) => [message, blocks, tools, fields])))
    expect(fix.snippet, "the snippet is whole").toContain(JSON.stringify(text));
}

/** The fixed conversation has no new finding. `allowed` lists the causes that the client shows with or without the fix. */
export async function expectAccepted({ agent, index }, allowed: string[]) {
  const { report } = await judge(agent);
  const later = report.findings.filter(
    ({ firstRequest, severity, cause }) => firstRequest.index >= index && severity !== "note" && !allowed.includes(cause),
  );
  expect(later.map(({ message }) => message)).toEqual([]);
  return report.requests.slice(index).flatMap(({ blocks }) => blocks.map(({ verdict }) => verdict));
}

const signaturesIn = (body) => blocksBy(body, "assistant").flatMap(({ signature }) => signature ?? []);

/** Only a fix that says so may give up thinking, and only after the edit. */
export function expectEffective({ fix, agent, index, sent, reply, fixed }, verdicts: string[]) {
  const reference = referenceVerdicts(agent.log.records).slice(index).flat();
  expect([...reference, ...verdicts].filter((verdict) => verdict !== "valid")).toEqual([]);
  const from = fix.steps.find((step) => step.do === "drop_thinking")?.fromMessage;
  const held = from === undefined ? [...sent.messages, { role: "assistant", content: reply }] : fixed.messages.slice(0, from);
  expect(signaturesIn(fixed)).toEqual(signaturesIn({ messages: held }));
}
