import { gzipSync } from "node:zlib";
import { stringify } from "yaml";
import { Agent, changeDate, text } from "./conversation";
import { type Files, jsonLines } from "./read";
import * as traces from "./traces";
import { transcriptRows } from "./transcripts";
import { eventsOf, framesOf, sseOf } from "./wire";
import { WRITERS } from "./writers";

/** One synthetic conversation, as each supported tool would have logged it. The date changes before its third request. */

export const SECRET = "hunter2hunter2";
export const VERDICTS = ["", "valid", "prefix_mismatch prefix_mismatch"];

const agent = new Agent({
  metadata: { user_id: SECRET },
  mcp_servers: [{ type: "url", name: "docs", url: `https://mcp.example.com/?key=${SECRET}`, authorization_token: SECRET }],
});
agent.turn({ content: [{ ...agent.thinking(), thinking: "Café, 設定, 🙂." }, text("Let me look."), agent.call()] });
agent.turn().edit(changeDate).turn();

export const CALLS = agent.log.records.map(({ timestamp, request, response }, n) => ({
  n,
  time: timestamp,
  ms: Date.parse(timestamp),
  body: request.body,
  reply: response.body,
}));

const url = `https://me:${SECRET}@api.anthropic.com/v1/messages?key=${SECRET}`;
const headers = { "X-Api-Key": SECRET, Authorization: `Bearer ${SECRET}`, "Anthropic-Version": "2023-06-01" };
const replyHeaders = { "set-cookie": SECRET };
const pairs = (from: object) => Object.entries(from).map(([name, value]) => ({ name, value }));
const lists = (from: object) => Object.fromEntries(Object.entries(from).map(([name, value]) => [name, [value]]));
const json = JSON.stringify;
const base64 = (bytes: Buffer | string) => Buffer.from(bytes).toString("base64");
const yaml = (value: unknown) => stringify(value, { version: "1.1", directives: false, aliasDuplicateObjects: false });

type Call = (typeof CALLS)[number];
const lines = (record: (call: Call) => unknown): Files => ({ log: jsonLines(CALLS.map((call) => record(call))) });
const spans = (writer: (call: Call) => traces.TestSpan): Files => ({
  log: jsonLines(CALLS.map((call) => traces.otlp([traces.OTHER_SPAN, writer(call)], { "process.command_args": SECRET }))),
});

const harOf = (entry: (call: Call) => object): Files => ({
  log: json({ log: { version: "1.2", entries: CALLS.map((call) => ({ startedDateTime: call.time, ...entry(call) })) } }, null, 2),
});
const harRequest = (body: object, address = url) => ({
  method: "POST",
  url: address,
  headers: pairs(headers),
  postData: { text: json(body) },
});
const harBinary = (bytes: Buffer) => ({ status: 200, content: { encoding: "base64", text: base64(bytes) } });

const BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-fable-5-1-v1%3A0";
const hosted = ({ model, ...body }: Call["body"], anthropic_version: string) => ({ anthropic_version, ...body });

const converseBlock = (block) =>
  ({
    text: { text: block.text },
    thinking: { reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } },
    tool_use: { toolUse: { toolUseId: block.id, name: block.name, input: block.input } },
    tool_result: { toolResult: { toolUseId: block.tool_use_id, content: [{ text: block.content }] } },
  })[block.type];
const converseMessage = ({ role, content }) => ({ role, content: content.map(converseBlock) });
const converseBody = ({ system, tools, messages, thinking }) => ({
  system: [...system.map(converseBlock), { cachePoint: { type: "default" } }],
  messages: messages.map(converseMessage),
  toolConfig: {
    tools: tools.map(({ input_schema, ...tool }) => ({ toolSpec: { ...tool, inputSchema: { json: input_schema } } })),
  },
  additionalModelRequestFields: { thinking },
});
const converseEvents = ({ content }): [string, object][] => [
  ["messageStart", { role: "assistant" }],
  ...content.flatMap(({ type, ...block }, contentBlockIndex) => {
    const delta = (more: object) => ["contentBlockDelta", { contentBlockIndex, delta: more }];
    if (type === "text") return [delta({ text: block.text })];
    if (type === "thinking")
      return [delta({ reasoningContent: { text: block.thinking } }), delta({ reasoningContent: { signature: block.signature } })];
    const start = { toolUse: { toolUseId: block.id, name: block.name } };
    return [["contentBlockStart", { contentBlockIndex, start }], delta({ toolUse: { input: json(block.input) } })];
  }),
  ["messageStop", { stopReason: "tool_use" }],
  ["metadata", { usage: { inputTokens: 100, outputTokens: 1000 } }],
];

const tapRecord = ({ n, time, body, reply }: Call) => ({
  timestamp: time,
  turn: n + 1,
  duration_ms: 900,
  request: { method: "POST", path: `/v1/messages?key=${SECRET}`, headers, body },
  response: {
    status: 200,
    headers: replyHeaders,
    body: {},
    sse_events: eventsOf(reply).map((data) => ({ event: data.type, data })),
  },
});

function tapBundle(): Files {
  const blobs = {};
  const blob = (payload: unknown) => {
    const hash = `sha256:${Object.keys(blobs).length}`;
    blobs[hash] = { kind: "json", payload };
    return { __claude_tap_blob_ref__: { version: 1, kind: "json", hash } };
  };
  const records = CALLS.map(({ body, ...call }) => ({
    __claude_tap_compact_record__: { version: 1 },
    record: tapRecord({ ...call, body: { ...body, tools: blob(body.tools), messages: body.messages.map(blob) } }),
  }));
  return { log: json({ __claude_tap_compact_trace__: { version: 1 }, records, blobs }) };
}

const redacted = (value: unknown) =>
  json(value, (key, member) => (key === "thinking" && typeof member === "string" ? "<REDACTED>" : member));
const invocation = ({ n, time, body, reply }: Call, input: object = { inputBodyJson: hosted(body, "bedrock-2023-05-31") }) => ({
  schemaType: "ModelInvocationLog",
  timestamp: time,
  region: "us-east-1",
  requestId: `request-${n}`,
  modelId: "us.anthropic.claude-fable-5-1-v1:0",
  input,
  output: { outputBodyJson: n % 2 ? reply : eventsOf(reply) },
});
const filesOf = (entries: (call: Call) => Files): Files => Object.assign({}, ...CALLS.map(entries));

/** By the id of the format that must recognise them. The last file of each holds the last request, or names it. */
export const FORMAT_FILES: Record<string, Record<string, Files>> = {
  jsonl: {
    "our own": lines(({ time, body, reply }) => ({
      timestamp: time,
      request: { url, headers, body },
      response: { status: 200, headers: replyHeaders, body: reply },
    })),
    "a raw stream": lines(({ body, reply }) => ({ request: { body }, response: { status: 200, body: sseOf(reply) } })),
    "no body level": lines(({ ms, body, reply }) => ({ ts: ms / 1000, conversation_id: "c1", request: body, response: reply })),
    "bodies as strings": lines(({ ms, body, reply }) => ({
      time: ms,
      request: { body: json(body) },
      response: { status_code: 200, body: json(reply) },
    })),
    "a list of events": lines(({ body, reply }) => ({ request: { body }, response: { body: eventsOf(reply) } })),
    "SDK arguments": lines(({ body, reply }) => ({
      request: { ...body, betas: ["b"], extra_headers: headers },
      response: reply,
    })),
    "bare bodies in turn": { log: jsonLines(CALLS.flatMap(({ body, reply }) => [body, reply])) },
    "an array": {
      log: json(
        CALLS.map(({ body, reply }) => ({ request: body, response: reply })),
        null,
        2,
      ),
    },
    "pretty objects": { log: CALLS.map(({ body, reply }) => json({ request: body, response: reply }, null, 4)).join("\n") },
    "Vertex bodies in files": filesOf(({ n, body, reply }) => ({
      [`${n}-request.json`]: json(hosted(body, "vertex-2023-10-16"), null, 2),
      [`${n}-response.json`]: json(reply, null, 2),
    })),
  },
  har: {
    "plain text": harOf(({ body, reply }) => ({
      request: harRequest(body),
      response: { status: 200, headers: pairs(replyHeaders), content: { text: json(reply) } },
    })),
    "a gzipped stream": harOf(({ body, reply }) => ({ request: harRequest(body), response: harBinary(gzipSync(sseOf(reply))) })),
    "Chrome's event list": harOf(({ body, reply }) => ({
      request: harRequest(body),
      response: { status: 200, content: {} },
      _eventSourceMessages: eventsOf(reply).map((event) => ({ eventName: event.type, data: json(event) })),
    })),
    "a Bedrock stream": harOf(({ body, reply }) => ({
      request: harRequest(hosted(body, "bedrock-2023-05-31"), `${BEDROCK}/invoke-with-response-stream`),
      response: harBinary(framesOf(eventsOf(reply).map((event) => ["chunk", { bytes: base64(json(event)) }]))),
    })),
    Converse: harOf(({ body, reply }) => ({
      request: harRequest(converseBody(body), `${BEDROCK}/converse`),
      response: {
        status: 200,
        content: { text: json({ output: { message: converseMessage(reply) }, usage: { outputTokens: 1000 } }) },
      },
    })),
    "a Converse stream": harOf(({ body, reply }) => ({
      request: harRequest(converseBody(body), `${BEDROCK}/converse-stream`),
      response: harBinary(framesOf(converseEvents(reply))),
    })),
  },
  cassette: {
    vcrpy: {
      log: yaml({
        interactions: CALLS.map(({ body, reply }) => ({
          request: { body: json(body), headers: lists(headers), method: "POST", uri: url },
          response: { body: { string: gzipSync(json(reply)) }, headers: lists(replyHeaders), status: { code: 200 } },
        })),
      }),
    },
    "pydantic-ai": {
      log: yaml({
        interactions: CALLS.map(({ body, reply }) => ({
          request: { headers: lists(headers), method: "POST", parsed_body: body, uri: url },
          response: { parsed_body: reply, status: { code: 200 } },
        })),
      }),
    },
    "Ruby VCR": {
      log: yaml({
        http_interactions: CALLS.map(({ ms, body, reply }) => ({
          request: { method: "post", uri: url, body: { encoding: "UTF-8", string: json(body) }, headers: lists(headers) },
          response: { status: { code: 200 }, body: { string: sseOf(reply) } },
          recorded_at: new Date(ms).toUTCString(),
        })),
      }),
    },
    httpmock: {
      log: CALLS.map(({ body, reply }) =>
        yaml({
          when: { path: "/v1/messages", method: "POST", header: pairs(headers), body: json(body) },
          // biome-ignore lint/suspicious/noThenProperty: httpmock's own key
          then: { status: 200, body: json(reply) },
        }),
      ).join("---\n"),
    },
    JSON: {
      log: json({
        interactions: CALLS.map(({ body, reply }) => ({
          request: { method: "POST", url, headers, body: json(body) },
          response: { status: 200, body: sseOf(reply) },
        })),
      }),
    },
  },
  "claude-trace": {
    lines: lines(({ ms, time, body, reply }) => ({
      request: { timestamp: ms / 1000, method: "POST", url, headers, body },
      response: { status_code: 200, headers: replyHeaders, body_raw: sseOf(reply) },
      logged_at: time,
    })),
  },
  "claude-tap": { lines: lines(tapRecord), "compact bundle": tapBundle() },
  "claude-code": {
    folder: {
      ...filesOf(({ n, body, reply }) => ({
        [`raw/a${n}.request.json`]: redacted(body),
        [`raw/req_${n}.response.json`]: redacted(reply),
      })),
      "raw/index.jsonl": jsonLines(
        CALLS.map(({ n, time }) => ({
          timestamp: time,
          session_id: "s1",
          request_file: `/elsewhere/a${n}.request.json`,
          response_file: `/elsewhere/req_${n}.response.json`,
        })),
      ),
    },
  },
  litellm: {
    "standard payload": lines(({ n, ms, body: { system, messages, model, ...model_parameters }, reply }) => ({
      id: `call-${n}`,
      call_type: "anthropic_messages",
      startTime: ms / 1000,
      model,
      metadata: { user_api_key_hash: SECRET },
      messages: [{ role: "system", content: system[0].text }, ...messages],
      model_parameters,
      response: reply,
    })),
    "spend logs": lines(({ n, time, body, reply }) => ({
      request_id: `call-${n}`,
      call_type: "anthropic_messages",
      spend: 0.1,
      startTime: time,
      api_key: SECRET,
      proxy_server_request: json({ ...body, litellm_metadata: { headers } }),
      response: json(reply),
    })),
  },
  "bedrock-log": {
    lines: lines((call) => invocation(call)),
    CloudWatch: { log: json({ logEvents: CALLS.map((call) => ({ timestamp: call.ms, message: json(invocation(call)) })) }) },
    "bodies in other files": {
      ...filesOf(({ n, body }) => ({ [`data/${n}_input.json.gz`]: gzipSync(json(hosted(body, "bedrock-2023-05-31"))) })),
      ...lines((call) => invocation(call, { inputBodyS3Path: `s3://bucket/data/${call.n}_input.json.gz` })),
    },
  },
  "message-batches": {
    "requests and results": {
      results: jsonLines(
        CALLS.toReversed().map(({ n, reply }) => ({ custom_id: `c${n}`, result: { type: "succeeded", message: reply } })),
      ),
      requests: json({ requests: CALLS.map(({ n, body }) => ({ custom_id: `c${n}`, params: body })) }),
    },
  },
  openinference: {
    "a whole reply": spans(traces.openinference),
    "a stream": spans((call) => traces.openinference(call, true)),
  },
  "ai-sdk-spans": { spans: spans(traces.aiSdk) },
  "gen-ai-spans": { spans: spans(traces.genAi) },
  "anthropic-spans": { spans: spans(traces.anthropicSdk) },
  langfuse: { spans: spans(traces.langfuse), rows: lines(traces.langfuseRow) },
  langsmith: { runs: lines(traces.langsmithRun), "streamed runs": lines((call) => traces.langsmithRun(call, true)) },
  "ai-sdk-devtools": {
    middleware: { log: traces.devtools(CALLS, "middleware") },
    telemetry: { log: traces.devtools(CALLS, "telemetry") },
  },
  "claude-transcript": { rows: { log: jsonLines([{ type: "session-owner", accountUuid: SECRET }, ...transcriptRows(CALLS)]) } },
  "cassette-lists": {
    LangChain: {
      log: yaml({
        requests: CALLS.map(({ body }) => ({ body: Buffer.from(json(body)), headers: lists(headers), method: "POST", uri: url })),
        responses: CALLS.map(({ reply }) => ({
          body: { string: gzipSync(json(reply)) },
          headers: lists(replyHeaders),
          status: { code: 200 },
        })),
      }),
    },
  },
  braintrust: {
    entries: {
      log: json({
        entries: CALLS.map(({ n, time, body, reply }) => ({
          recordedAt: time,
          request: { body: { kind: "json", value: body }, headers, method: "POST", url },
          response: {
            body: n % 2 ? { kind: "json", value: reply } : { kind: "sse", chunks: sseOf(reply).trim().split("\n\n") },
            headers: replyHeaders,
            status: 200,
          },
        })),
      }),
    },
  },
  "trace-rows": {
    Langfuse: lines(({ time, body, reply }) => ({ traceId: "t1", startTime: time, input: body, output: reply })),
  },
};

for (const { format, shape, write } of WRITERS)
  FORMAT_FILES[format] = { ...FORMAT_FILES[format], [shape]: { log: write(CALLS) } };

export const PLAIN_LOG = String(FORMAT_FILES.jsonl["our own"].log);
