import { describe, expect, test } from "vitest";
import { explainApiError } from "@/lib/model/api-error";
import { readPastedText } from "@/lib/model/pasted-text";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { bound } from "@/test/support/conversation";

const PATH = "messages.3.content.0";
const ADVICE = 'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';
const HINT = "The `system` prompt differs from the one this block was created with.";
const EDITED = `${bound(PATH)} ${ADVICE} ${HINT}`;
const DAMAGED = `${PATH}: Invalid \`signature\` in \`thinking\` block`;

const bodyOf = (message: string) => JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } });
const python = (message: string) =>
  `anthropic.BadRequestError: Error code: 400 - {'type': 'error', 'error': {'type': 'invalid_request_error', 'message': '${message}'}}`;

/** The code and the prompt in this text contain the words of other errors, which must not be matched. */
const traceback = (frames: number) =>
  `Traceback (most recent call last):\n${'  File "/app/agent.py", line 88, in step\n    reply = send(messages, thinking.config)\n'.repeat(frames)}`;
const request = (padding = "") => ({
  thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
  system: `Start with careful thinking, and mind data retention.${padding}`,
  messages: [{ role: "user", content: "Hello" }],
});

const SETTINGS: [string, (message: string) => string][] = [
  ["by itself", (message) => message],
  ["after a long traceback", (message) => traceback(300) + python(message)],
  ["after a traceback of a megabyte", (message) => traceback(12_000) + python(message)],
  ["before its stack", (message) => `BadRequestError: 400 ${message}\n${"    at send (/app/agent.js:8:1)\n".repeat(900)}`],
  ["after its request", (message) => `${JSON.stringify(request(), null, 2)}\n${bodyOf(message)}`],
  ["before its request", (message) => `${message}\nRequest body: ${JSON.stringify(request())}`],
  ["before a request of a megabyte", (message) => `${bodyOf(message)}\n${JSON.stringify(request("x".repeat(1e6)))}`],
  ["in one record with its request", (message) => JSON.stringify({ request: request(), response: bodyOf(message) })],
];

describe.each(SETTINGS)("a 400 %s", (_, around) => {
  test("has its block and its closing sentence", () => {
    expect(readPastedText(around(EDITED)).explanation).toMatchObject({ kind: "prefix_mismatch", path: PATH, hint: HINT });
  });

  test.each([
    [DAMAGED, "signature_invalid"],
    [`${PATH}.type: Expected \`thinking\` or \`redacted_thinking\`, but found \`text\`.`, "thinking_expected"],
    [`${PATH}.thinking.thinking: Field required`, "thinking_text_missing"],
  ])("%s", (message, kind) => expect(readPastedText(around(message)).explanation).toMatchObject({ kind, path: PATH }));

  test("takes no meaning from the code or the prompt beside it", () => {
    expect(readPastedText(around("max_tokens: Field required")).explanation?.kind ?? "other").toBe("other");
  });
});

test("a logged error is found at the end of a long body too", () => {
  expect(explainApiError(bodyOf(traceback(300) + python(EDITED))).kind).toBe("prefix_mismatch");
});

describe("a message cut short", () => {
  const cutsFrom = (words: string) =>
    Array.from(EDITED, (_, length) => EDITED.slice(0, length)).filter((cut) => cut.includes(words));

  test.each(["", "...", "…"])("with %j at its end is never called damaged, nor its fixed words a hint", (mark) => {
    const cuts = cutsFrom("`signature`").filter((cut) => cut + mark !== DAMAGED);
    expect(cuts.length).toBeGreaterThan(100);
    for (const cut of cuts) {
      const { title, hint } = readPastedText(cut + mark).explanation;
      const expected = cut.includes("The b") ? "Something before a thinking block was changed" : "The message is cut short";
      expect([cut, title]).toEqual([cut, expected]);
      if (hint) expect(HINT).toContain(hint.replace(/(\.\.\.|…)$/, "").trim());
    }
  });

  test("is told by its open brace", () => {
    expect(readPastedText(bodyOf(DAMAGED).slice(0, -3)).explanation.title).toBe("The message is cut short");
  });

  test("is known by its end alone", () => {
    expect(readPastedText(`conversation. ${ADVICE}`).explanation.kind).toBe("prefix_mismatch");
  });

  test("is an edit in a log too", () => {
    expect(explainApiError(bodyOf(`${DAMAGED}. The block is bo...`)).kind).toBe("prefix_mismatch");
  });
});

test("a log is a log, and has an explanation only where it holds an error", () => {
  const log = (changesAt: number[]) => agentLog({ name: "pasted", turns: 3, api: "reject", body: datedPrompt(changesAt) });
  expect(readPastedText(log([]))).toEqual({ holdsRequest: true, explanation: null });
  expect(readPastedText(log([3]))).toMatchObject({ holdsRequest: true, explanation: { kind: "prefix_mismatch" } });
});

test("another error is said to be one, and other text is not", () => {
  expect(readPastedText(traceback(300) + python("max_tokens: Field required")).explanation.kind).toBe("other");
  expect(readPastedText("TokenError: Invalid signature").explanation.title).toBe("This error is not about preserved thinking");
  expect(readPastedText("Hello.").explanation).toBeNull();
});

describe("a file name or a line of code in a stack trace means nothing", () => {
  const TOO_LONG = "prompt is too long: 250000 tokens > 200000 maximum";
  const FRAMES = "\n    at withThinking (/app/src/thinking.ts:12:9)\n    at async /app/src/thinking.enabled.ts:3:1";

  test.each([
    ["Node's", `BadRequestError: 400 ${bodyOf(TOO_LONG)}${FRAMES}`],
    ["Node's, on one line", `BadRequestError: 400 ${TOO_LONG}${FRAMES.replaceAll("\n", "")}`],
    ["a structured logger's", JSON.stringify({ error: { message: TOO_LONG, stack: `Error: ${TOO_LONG}${FRAMES}` } })],
    [
      "Python's",
      `Traceback (most recent call last):\n  File "/app/thinking.py", line 8, in step\n    send(thinking.type)  # with thinking\n${python(TOO_LONG)}`,
    ],
  ])("%s", (_, text) => {
    expect(readPastedText(text).explanation.kind).toBe("other");
    expect(explainApiError(text)).toMatchObject({ kind: "other", unrelated: true });
  });

  test("for an error that no table knows either", () => {
    expect(readPastedText(`Error: socket hang up${FRAMES}`).explanation.kind).toBe("other");
  });
});
