import { describe, expect, test } from "vitest";
import { judge } from "@/test/support/judge";
import { jsonLines } from "@/test/support/read";
import { CHECKS } from "../causes/check-examples";
import { replay } from "./replay";

/**
 * The checks and the simulator each have their own code for what the API refuses. This test keeps them in step, by sending the
 * checks' examples to the simulator.
 */

/** These checks report a 400 whose cause is not in the request, or that they do not know. */
const NOT_IN_REQUEST = ["data_retention", "request_refused", "request_failed"];
/** These checks are not about a setting that gets a 400. */
const NOT_REFUSED = [
  "refusal",
  "effort_changed",
  "single_tool_calls",
  "progress_text_hidden",
  "rejected_body_resent",
  "drop_block_left_on",
];
const CAUSES = Object.keys(CHECKS).filter((cause) => ![...NOT_IN_REQUEST, ...NOT_REFUSED].includes(cause));

/** Examples with a valid request, in which only the logged response shows the fault. */
const ONLY_IN_RESPONSE = [
  /"thread: too many cache markers"/,
  /block_binding: Extra inputs/,
  /"message":"temperature: Extra inputs/,
  /"service_tier":"priority"}}/,
];
/** Near misses that have a fault of another check. */
const OTHER_FAULT = { "compaction in a thread, which has a check of its own": "thread_misused" };

const URLS = {
  anthropic: "https://api.anthropic.com/v1/messages",
  vertex: "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic/models/MODEL:rawPredict",
  foundry: "https://example.services.ai.azure.com/anthropic/v1/messages",
  bedrock: "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.MODEL/invoke",
};

/** The causes that the analysis blames for a log's 400s. */
async function listBlamed(records) {
  const { findings } = (await judge(jsonLines(records))).report;
  return findings.filter(({ severity }) => severity === "break").map(({ cause }) => cause);
}

describe.each(CAUSES)("%s", (cause) => {
  const { finds, passes } = CHECKS[cause];
  const faulty = finds.filter(({ play }) => !ONLY_IN_RESPONSE.some((pattern) => pattern.test(String(play().log))));

  test.each(faulty)("the simulator refuses, in words that are blamed on this cause: $label", async ({ play }) => {
    const records = replay(play().log.records);
    expect(records.at(-1).response.status).toBe(400);
    expect(await listBlamed(records)).toEqual([cause]);
  });

  test.each(Object.entries(passes))("the simulator accepts the near miss: %s", async (name, play) => {
    const records = replay(play().log.records);
    if (name in OTHER_FAULT) expect(await listBlamed(records)).toEqual([OTHER_FAULT[name]]);
    else expect(records.flatMap(({ response }) => response.body.error ?? [])).toEqual([]);
  });
});

const withSystemMessage = (message) => ({
  messages: [
    { role: "user", content: "Hi." },
    { role: "system", ...message },
  ],
});
const SEARCH = { name: "search", input_schema: { type: "object" } };
const USES = {
  "a system-role message": withSystemMessage({ content: "Be brief." }),
  "a turn-scoped message": withSystemMessage({ content: "Be brief.", clear_at: "next_user_message" }),
  "a per-message effort": withSystemMessage({ content: [], output_config: { effort: "low" } }),
  "a tool change": withSystemMessage({ content: [{ type: "tool_removal", tool: { type: "tool_reference", name: "search" } }] }),
  "an inline tool": withSystemMessage({
    content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: SEARCH } }],
  }),
  "on-demand compaction": { compaction: { type: "summarize" } },
  "compaction at a threshold": { context_management: { edits: [{ type: "compact_20260112" }] } },
  "context editing": { context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } },
  "a list of fallbacks": { fallbacks: [{ model: "claude-opus-5" }] },
  "a thread": { thread: { type: "create" } },
};

test.each(Object.entries(USES))("%s is refused on the models and platforms where a check expects that", async (_, fields) => {
  const models = ["fable-5-1", "sonnet-5-5", "haiku-5-5", "fable-5", "opus-5", "sonnet-5", "haiku-4-5"];
  for (const model of models.map((name) => `claude-${name}`)) {
    for (const url of Object.values(URLS)) {
      const body = { model, max_tokens: 1000, tools: [SEARCH], messages: [{ role: "user", content: "Hi." }], ...fields };
      const record = { timestamp: "2026-10-05T09:00:00Z", request: { url: url.replace("MODEL", model), body } };
      const { findings } = (await judge(jsonLines([record]))).report;
      const expected = findings.map(({ cause }) => cause).filter((cause) => CAUSES.includes(cause));
      const answered = replay([record]);
      expect([answered[0].response.status, await listBlamed(answered)], `${model} at ${url}`).toEqual([
        expected.length > 0 ? 400 : 200,
        expected,
      ]);
    }
  }
});
