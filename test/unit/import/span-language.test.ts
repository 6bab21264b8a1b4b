import { expect, test } from "vitest";
import { jsonLines, read } from "@/test/support/read";
import { openinference, otlp } from "@/test/support/traces";

const body = { model: "claude-fable-5-1", max_tokens: 100, messages: [{ role: "user", content: "Hi" }] };
const reply = { id: "msg_1", model: body.model, content: [{ type: "text", text: "Hello." }], stop_reason: "end_turn", usage: {} };
const span = openinference({ n: 0, time: "2026-10-05T09:00:00Z", ms: Date.parse("2026-10-05T09:00:00Z"), body, reply });

test.each([
  ["python", "opentelemetry/python"],
  ["nodejs", undefined],
])("a span from %s gets the user agent %s, and its betas stay unknown in an export too", async (language, userAgent) => {
  const log = await read(jsonLines([otlp([span], { "telemetry.sdk.language": language })]));
  for (const { requests } of [log, await read(log.exported)])
    expect(requests.map(({ headers, betas }) => [headers?.["user-agent"], betas])).toEqual([[userAgent, null]]);
});

test.each([
  ["openinference.instrumentation.anthropic", "opentelemetry/python"],
  ["@arizeai/openinference-instrumentation-anthropic", undefined],
])("where the resource names no language, the scope %s gives the user agent %s", async (scope, userAgent) => {
  const { requests } = await read(jsonLines([otlp([{ ...span, scope }], {})]));
  expect(requests.map(({ headers }) => headers?.["user-agent"])).toEqual([userAgent]);
});
