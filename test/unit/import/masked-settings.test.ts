import { describe, expect, test } from "vitest";
import { findChangedFixedFields } from "@/lib/model/thread-rules";
import { jsonLines, read } from "@/test/support/read";

const recordWith = (url: string) => ({
  timestamp: "2026-10-05T09:00:00Z",
  request: {
    body: {
      model: "claude-fable-5-1",
      max_tokens: 100,
      messages: [{ role: "user", content: "Hi." }],
      mcp_servers: [{ type: "url", name: "docs", url }],
    },
  },
  response: { status: 200, body: { id: "msg_1", type: "message", content: [] } },
});

const URL_WITH_KEY = "https://mcp.example/s/Zm9vYmFyYmF6/mcp?tenant=7";

/** The URL as release 0.2.0 stored and exported it. */
const RELEASED_URL = "https://mcp.example/s/Zm9vYmFyYmF6/mcp#query--FY12msJ";

async function readParams(url: string) {
  const { requests, content } = await read(jsonLines([recordWith(url)]));
  return content.value(requests[0].params);
}

test("a request with a key in its MCP URL has the same keys in its log, in its export and in an export of release 0.2.0", async () => {
  const log = await read(jsonLines([recordWith(URL_WITH_KEY)]));
  const again = await read(log.exported);
  const released = await read(jsonLines([recordWith(RELEASED_URL)]));
  const [{ key, openKey }] = log.requests;
  for (const { requests } of [again, released]) expect(requests).toMatchObject([{ key, openKey }]);
  expect(again.exported).toBe(log.exported);
  expect(log.exported).not.toContain("Zm9vYmFyYmF6");
});

describe("two requests that differ only in a secret setting", () => {
  const withSecret = (secret: string, more: object = {}) => {
    const { request } = recordWith("https://mcp.example/mcp");
    return { request: { body: { ...request.body, client_secret: secret } }, ...more };
  };
  const replyWith = (id: string, text: string) => ({
    response: { status: 200, body: { id, type: "message", content: [{ type: "text", text }] } },
  });

  test("have keys from which the secret cannot be guessed", async () => {
    const logs = await Promise.all(["first", "second"].map((secret) => read(jsonLines([withSecret(secret)]))));
    expect(logs[0].keys).toEqual(logs[1].keys);
    expect(logs[0].exported).toBe(logs[1].exported);
  });

  test("stay two calls in one file, and through its export", async () => {
    const log = await read(jsonLines([withSecret("first"), withSecret("second")]));
    expect(log.requests).toHaveLength(2);
    expect((await read(log.exported)).keys).toEqual(log.keys);
  });

  test.each([
    ["times", { timestamp: "2026-10-05T09:00:00Z" }, { timestamp: "2026-10-05T09:00:01Z" }],
    ["response ids", replyWith("msg_1", "Yes."), replyWith("msg_2", "Yes.")],
    ["replies", replyWith("msg_1", "Yes."), replyWith("msg_1", "No.")],
  ])("stay two calls in two files if their %s differ", async (_, first, second) => {
    const log = await read({ a: jsonLines([withSecret("first", first)]), b: jsonLines([withSecret("second", second)]) });
    expect(log.requests).toHaveLength(2);
  });

  test("stay two calls if the secret is the key in an MCP URL", async () => {
    const records = [URL_WITH_KEY, URL_WITH_KEY.replace("F6", "F7")].map(recordWith);
    expect((await read(jsonLines(records))).requests).toHaveLength(2);
  });
});

test("an export whose settings were edited is another request", async () => {
  const { exported } = await read(jsonLines([recordWith(URL_WITH_KEY)]));
  expect((await read(exported + exported.replace('"max_tokens":100', '"max_tokens":200'))).requests).toHaveLength(2);
});

test("the mask neither invents nor hides a change of MCP server, also against a request that is not masked", async () => {
  const [same, other] = [await readParams(URL_WITH_KEY), await readParams(URL_WITH_KEY.replace("F6", "F7"))];
  for (const earlier of [same, recordWith(RELEASED_URL).request.body]) {
    const changesTo = (params) => findChangedFixedFields({ params: earlier, betas: [] }, { params, betas: [] });
    expect([changesTo(same), changesTo(other)]).toEqual([[], ["mcp_servers"]]);
  }
});

test.each([
  "https://api.anthropic.com/v1/messages/count_tokens",
  "https://gateway.example/anthropic/v1/messages",
  "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-fable-5-1/invoke-with-response-stream",
  "https://aiplatform.googleapis.com/v1/projects/mine/locations/us-east5/publishers/anthropic/models/claude-fable-5-1:rawPredict",
])("the API's own route is not masked: %s", async (url) => {
  const { request } = recordWith(URL_WITH_KEY);
  expect((await read(jsonLines([{ request: { ...request, url } }]))).requests).toMatchObject([{ url }]);
});
