import { AnthropicBedrock, AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import * as aws from "@aws-sdk/client-bedrock-runtime";

/**
 * An agent with one tool, on a cloud platform's own client: `node agent.js CLIENT [stream] [count] [edit]`. With `edit`, it changes
 * its system prompt at the second question. Every client gets the simulator's address and dummy credentials in code.
 */

const [clientName, ...habits] = process.argv.slice(2);
const isStreamed = habits.includes("stream");
const baseURL = process.env.ANTHROPIC_BASE_URL;
if (new URL(baseURL).hostname !== "127.0.0.1") throw new Error("Run this program under `prefixscope test`.");

const BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const SCHEMA = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };
const AWS_KEYS = { awsRegion: "us-east-1", awsAccessKey: "dummy", awsSecretKey: "dummy" };

const createAwsClient = () =>
  new aws.BedrockRuntimeClient({
    endpoint: baseURL,
    region: "us-east-1",
    credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
    defaultsMode: "standard",
  });

const MESSAGES_SHAPE = {
  ask: (text) => ({ type: "text", text }),
  answerCall: ({ type, id }) => (type === "tool_use" ? { type: "tool_result", tool_use_id: id, content: "Found." } : []),
};
const buildMessagesBody = (system, messages) => ({ system, messages, tools: [{ name: "search", input_schema: SCHEMA }] });

function useAnthropicSdk(client, model) {
  return {
    ...MESSAGES_SHAPE,
    count: async (...prompt) => (await client.messages.countTokens({ model, ...buildMessagesBody(...prompt) })).input_tokens,
    async send(...prompt) {
      const body = { model, max_tokens: 4000, ...buildMessagesBody(...prompt) };
      return (await (isStreamed ? client.messages.stream(body).finalMessage() : client.messages.create(body))).content;
    },
  };
}

function useInvokeModel(client, modelId) {
  const decode = (bytes) => JSON.parse(new TextDecoder().decode(bytes));
  const encode = (...prompt) =>
    Buffer.from(JSON.stringify({ anthropic_version: "bedrock-2023-05-31", max_tokens: 4000, ...buildMessagesBody(...prompt) }));
  return {
    ...MESSAGES_SHAPE,
    async count(...prompt) {
      const input = { invokeModel: { body: encode(...prompt) } };
      return (await client.send(new aws.CountTokensCommand({ modelId, input }))).inputTokens;
    },
    async send(...prompt) {
      const input = { modelId, body: encode(...prompt) };
      if (!isStreamed) return decode((await client.send(new aws.InvokeModelCommand(input))).body).content;
      const blocks = [];
      let json = "";
      for await (const { chunk } of (await client.send(new aws.InvokeModelWithResponseStreamCommand(input))).body) {
        const { type, index, content_block, delta } = decode(chunk.bytes);
        if (type === "content_block_start") blocks.push(content_block);
        if (type === "content_block_delta") {
          json += delta.partial_json ?? "";
          for (const field of ["text", "thinking", "signature"]) if (field in delta) blocks[index][field] += delta[field];
        }
        if (type === "content_block_stop" && json) {
          blocks[index].input = JSON.parse(json);
          json = "";
        }
      }
      return blocks;
    },
  };
}

async function assembleConverseStream(stream) {
  const blocks = [];
  for await (const { contentBlockStart, contentBlockDelta, contentBlockStop } of stream) {
    if (contentBlockStart) blocks.push({ toolUse: { ...contentBlockStart.start.toolUse, input: "" } });
    const stopped = blocks[contentBlockStop?.contentBlockIndex];
    if (stopped?.toolUse) stopped.toolUse.input = JSON.parse(stopped.toolUse.input);
    if (!contentBlockDelta) continue;
    const { contentBlockIndex: index, delta } = contentBlockDelta;
    if (delta.toolUse) blocks[index].toolUse.input += delta.toolUse.input;
    else if (!delta.reasoningContent) blocks[index] = { text: (blocks[index]?.text ?? "") + delta.text };
    else if (delta.reasoningContent.redactedContent) blocks[index] = delta;
    else {
      blocks[index] ??= { reasoningContent: { reasoningText: { text: "" } } };
      const thought = blocks[index].reasoningContent.reasoningText;
      thought.text += delta.reasoningContent.text ?? "";
      thought.signature ??= delta.reasoningContent.signature;
    }
  }
  return blocks;
}

function useConverse(client, modelId) {
  const buildBody = (system, messages) => ({
    system: [{ text: system }, { cachePoint: { type: "default" } }],
    messages,
    toolConfig: { tools: [{ toolSpec: { name: "search", inputSchema: { json: SCHEMA } } }] },
    additionalModelRequestFields: { thinking: { type: "adaptive", display: "summarized" } },
  });
  return {
    ask: (text) => ({ text }),
    answerCall: ({ toolUse }) =>
      toolUse ? { toolResult: { toolUseId: toolUse.toolUseId, content: [{ json: { hits: 1 } }] } } : [],
    count: async (...prompt) =>
      (await client.send(new aws.CountTokensCommand({ modelId, input: { converse: buildBody(...prompt) } }))).inputTokens,
    async send(...prompt) {
      const input = { modelId, ...buildBody(...prompt) };
      if (isStreamed) return assembleConverseStream((await client.send(new aws.ConverseStreamCommand(input))).stream);
      return (await client.send(new aws.ConverseCommand(input))).output.message.content;
    },
  };
}

/** Without an `authClient`, the Vertex client looks for Google's credentials, even if it has an `accessToken`. */
const authClient = { getRequestHeaders: async () => new Headers({ authorization: "Bearer dummy" }) };

const CLIENTS = {
  "aws-invoke": () => useInvokeModel(createAwsClient(), BEDROCK_MODEL),
  "aws-converse": () =>
    useConverse(createAwsClient(), `arn:aws:bedrock:us-east-1:123456789012:inference-profile/${BEDROCK_MODEL}`),
  bedrock: () => useAnthropicSdk(new AnthropicBedrock({ baseURL, ...AWS_KEYS }), BEDROCK_MODEL),
  mantle: () =>
    useAnthropicSdk(
      new AnthropicBedrockMantle({ baseURL: `${baseURL}/anthropic`, awsRegion: "us-east-1", apiKey: "dummy" }),
      "anthropic.claude-opus-4-8",
    ),
  vertex: () =>
    useAnthropicSdk(
      new AnthropicVertex({ baseURL: `${baseURL}/v1`, region: "global", projectId: "demo", authClient }),
      "claude-sonnet-4-5@20250929",
    ),
};

const client = CLIENTS[clientName]();
const messages = [];
try {
  for (const [index, question] of ["Where is the kettle?", "And the mugs?", "Thanks."].entries()) {
    const system = habits.includes("edit") && index > 0 ? "Answer at length." : "Answer briefly.";
    let content = [client.ask(question)];
    while (content.length > 0) {
      messages.push({ role: "user", content });
      if (habits.includes("count") && !((await client.count(system, messages)) > 0)) throw new Error("No tokens were counted.");
      const reply = await client.send(system, messages);
      messages.push({ role: "assistant", content: reply });
      content = reply.flatMap(client.answerCall);
    }
  }
} catch (error) {
  console.error(`${error.constructor.name}: ${error.message}`);
  process.exitCode = 1;
}
