import { expect, test } from "vitest";
import { changedFixedFields } from "@/lib/model/thread-rules";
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

/** What release 0.2.0 stored for that record. */
const RELEASED = {
  key: "NBx19-NPipX-zApuZQTYuf",
  openKey: "YkTd4l3O1VK-sllPudstdX",
  url: "https://mcp.example/s/Zm9vYmFyYmF6/mcp#query--FY12msJ",
};

async function readParams(url: string) {
  const { requests, content } = await read(jsonLines([recordWith(url)]));
  return content.value(requests[0].params);
}

test("a request with a key in its MCP URL keeps the keys that release 0.2.0 gave it, through exports too", async () => {
  const log = await read(jsonLines([recordWith(URL_WITH_KEY)]));
  const again = await read(log.exported);
  const released = await read(jsonLines([recordWith(RELEASED.url)]));
  for (const { requests } of [log, again, released])
    expect(requests).toMatchObject([{ key: RELEASED.key, openKey: RELEASED.openKey }]);
  expect(again.exported).toBe(log.exported);
  expect(log.exported).not.toContain("Zm9vYmFyYmF6");
});

test("an export whose settings were edited is another request", async () => {
  const { exported } = await read(jsonLines([recordWith(URL_WITH_KEY)]));
  expect((await read(exported + exported.replace('"max_tokens":100', '"max_tokens":200'))).requests).toHaveLength(2);
});

test("the mask neither invents nor hides a change of MCP server, also against a request that release 0.2.0 stored", async () => {
  const [same, other] = [await readParams(URL_WITH_KEY), await readParams(URL_WITH_KEY.replace("F6", "F7"))];
  for (const earlier of [same, recordWith(RELEASED.url).request.body]) {
    const changesTo = (params) => changedFixedFields({ params: earlier, betas: [] }, { params, betas: [] });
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
