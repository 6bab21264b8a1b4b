import { expect, test } from "vitest";
import { listOwnChanges } from "@/lib/view/diff-sides";
import { findSearchWords } from "@/lib/view/finding/search-words";
import { describeSuspectCode } from "@/lib/view/finding/suspect-code";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { Agent, text, tool } from "@/test/support/conversation";
import { SECRET_CANARY, SECRETS, secretLog } from "@/test/support/secret-log";
import { showFindings } from "@/test/support/shown-finding";

async function listWords(source: Agent | string, level?) {
  const shown = await showFindings(source, level);
  return shown.map(({ finding, diff }) => findSearchWords(finding, listOwnChanges(finding, diff)));
}

const changePrompt = (was: string, now: string) =>
  new Agent({ system: [text(was)] })
    .turn()
    .edit((body) => (body.system = [text(now)]))
    .turn();

test.each([
  ["Be brief.\nToday is 2026-10-05.", "Be brief.\nToday is 2026-10-06.", ["Today is"]],
  ["The date is Monday, October 5, 2026 (UTC).", "The date is Tuesday, October 6, 2026 (UTC).", ["The date is"]],
  ["Nous sommes le lundi 5 octobre 2026.", "Nous sommes le mardi 6 octobre 2026.", ["Nous sommes le"]],
  ["今日の日付は2026年10月5日です。", "今日の日付は2026年10月6日です。", ["今日の日付は"]],
  ["region=eu as_of=1790000000", "region=eu as_of=1790000060", ["as_of="]],
  ["<now>09:05</now>", "<now>09:06</now>", ["<now>"]],
  ["7 steps are left for this task.", "6 steps are left for this task.", ["steps are left for this task"]],
  ["Files here:\n- a.txt\n- b.txt", "Files here:\n- a.txt\n- b.txt\n- secret plans", ["Files here:"]],
  ["## Known facts\n- Likes green tea", "## Known facts\n- Likes green tea\n- Has a cat", ["Known facts"]],
  ["The race starts from Thurso.", "The race starts from Wick.", ["The race starts from"]],
  ["Help out.", "Help out.\nYou are in plan mode, so edit nothing at all.", ["You are in plan mode, so", "Help out"]],
])("a prompt that goes from %j to %j is found by its fixed words", async (was, now, words) => {
  expect(await listWords(changePrompt(was, now))).toEqual([words]);
});

test.each([
  [() => "[Output cleared to save space]", ["[Output cleared to save space]"]],
  [() => "Earlier output omitted (12 lines)", ["Earlier output omitted"]],
  [(old) => `${old.slice(0, 70)}... [truncated 185 characters]`, ["[truncated", "characters]"]],
  [(old) => old.slice(0, 70), []],
  [() => "", []],
])("a shrunken result is found by its placeholder, never by its data: %#", async (shrink, words) => {
  const agent = new Agent().turns(2);
  const [result] = agent.messages[2].content;
  result.content = shrink(result.content);
  expect(await listWords(agent.turn())).toEqual([words]);
});

test.each([
  ["<context>\nRefunds take five working days.\n</context>", ["<context>"]],
  ["Possibly relevant pages:\n* Refunds: they take five working days.", ["Possibly relevant pages:"]],
  ["<system-reminder>Keep the todo list current.</system-reminder>", ["<system-reminder>", "Keep the todo list current"]],
  ["Answer in one paragraph.", ["Answer in one paragraph"]],
])("%j, which was not stored, is found by its wrapper or its own words", async (block, words) => {
  const agent = new Agent();
  agent.messages[0].content.push(text(block));
  agent.turn().messages[0].content.pop();
  expect(await listWords(agent.turn())).toEqual([words]);
});

test("a reminder that moves to the newest message is found by its words", async () => {
  const agent = new Agent();
  agent.messages[0].content.push(text("<reminder>State the weight first.</reminder>"));
  agent.turn().messages[2].content.push(agent.messages[0].content.pop());
  expect(await listWords(agent.turn())).toEqual([["<reminder>", "State the weight first"]]);
});

test("a tool is found by its name, and a changed description by its words too", async () => {
  const added = new Agent().turn().edit((body) => body.tools.push(tool("issue_refund")));
  expect(await listWords(added.turn())).toEqual([["issue_refund"]]);
  const edited = new Agent({ tools: [tool("page", { description: "Pages a human. On call now: Priya" })] }).turn();
  edited.body.tools[0].description = "Pages a human. On call now: Jonas";
  expect(await listWords(edited.turn())).toEqual([["page", "On call now:"]]);
});

test("a summary is found by its lead-in, which the edits level does not show", async () => {
  const agent = new Agent().turns(3);
  agent.messages.splice(0, 3, { role: "user", content: "Notes so far: the user wants a refund fixed." });
  expect(await listWords(agent.turn())).toEqual([["Notes so far:"]]);
  expect(await listWords(agent, "edits")).toEqual([[]]);
});

test("a window and stripped thinking leave no words, and get the kind of code to look for", async () => {
  const windowed = new Agent().turns(3).edit((body) => body.messages.splice(1, 2));
  const stripped = new Agent().turns(2).strip(1, 3);
  for (const [agent, suspect] of [
    [windowed.turn(), "`slice(-n)`"],
    [stripped.turn(), "filters a reply's blocks"],
  ] as const) {
    const [{ finding }] = await showFindings(agent);
    expect([await listWords(agent), describeSuspectCode(finding)]).toEqual([[[]], expect.stringContaining(suspect)]);
  }
});

test("every edit by the client has a kind of code to look for, and a gateway's has nothing", async () => {
  const edits = (await showFindings(canaryLog())).filter(({ finding }) => finding.isClientEdit);
  expect(edits.length).toBeGreaterThan(12);
  expect(edits.filter(({ finding }) => !describeSuspectCode(finding))).toEqual([]);
  const [{ finding, diff }] = edits;
  const gateways = { ...finding, madeBy: "gateway", isClientEdit: false } as const;
  expect([findSearchWords(gateways, diff.changes), describeSuspectCode(gateways)]).toEqual([[], null]);
});

test("a refused setting is found by its name", async () => {
  expect(await listWords(new Agent({ tool_choice: { type: "any" } }).turn(), "structure")).toEqual([["tool_choice"]]);
});

test("an excerpt's cut leaves no half word", async () => {
  const prompt = (day: number) => `You are the assistant. Internationalisation is on since ${day}`;
  expect(await listWords(changePrompt(prompt(5), prompt(6)), "edits")).toEqual([["is on since"]]);
});

test("an excerpt of a list gives none of its items", async () => {
  const prompt = (more: string) => `Remember these:\n* Show all amounts in whole thousands.\n${more}Finish with a check.`;
  expect(await listWords(changePrompt(prompt(""), prompt("* Use euros.\n")), "edits")).toEqual([["Finish with a check"]]);
});

test("no words come from the log at the structure level", async () => {
  expect(String(await listWords(canaryLog(), "structure"))).not.toContain(CANARY);
  expect(String(await listWords(canaryLog()))).toContain(CANARY);
});

test.each(["edits", "full"])("no secret, mask or label of ours is a word at the %s level", async (level) => {
  const words = (await listWords(secretLog(), level)).flat();
  expect(words).toContain("Today is");
  expect(words.filter((word) => new RegExp(`${SECRET_CANARY}|secret|[‹›]|\\b[\\da-f]{4}]`).test(word))).toEqual([]);
  const rotated = changePrompt(`Sign in with ${SECRETS.npm}`, `Sign in with ${SECRETS.anthropic}`);
  expect(await listWords(rotated, level)).toEqual([["Sign in with"]]);
});
