import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import type { Caveat } from "@/lib/log/log";
import { mayBeClaude } from "@/lib/model/api-route";
import { isChatReply } from "../api/chat-reply";
import { rebuildErrorResponse } from "../api/failure";
import { readTime } from "../api/times";
import type { HttpCall } from "../call";
import { describeSkippedRecord } from "../lost-records";
import type { Source } from "../source";
import { readPythonHeaders, restorePythonArguments, restorePythonReply } from "../translations/python-arguments";
import { buildUsage, type LoggedTokenCounts, makeTextBlock } from "../translations/rebuilt";
import { buildChatUsage, hasChatMessages } from "../translations/traced-chat";
import type { Format } from "./format";
import { readHttpCall } from "./http-call";

/**
 * Reads the runs that LangSmith's wrappers of Anthropic's client write: `wrap_anthropic` in Python and `wrapAnthropic` in
 * JavaScript. Both log the whole request, and each loses part of some replies. Python keeps only the text and the calls of a reply
 * that calls a tool. JavaScript keeps the same of a streamed reply. Such a reply is marked, and is known from its first replay.
 */

/** A call with request options is logged as a list of arguments, of which the first is the body. */
function readInputs(run: JsonNode): JsonNode {
  const inputs = run.get("inputs").unquoted();
  return inputs.get("args").first().or(inputs);
}

const readMetadata = (run: JsonNode): JsonNode => run.get("extra", "metadata");
const readSession = (run: JsonNode): string | null =>
  readMetadata(run).any("thread_id", "session_id", "conversation_id").string();

/** An export can lack `runtime`. Only Python's package sets `ls_method`. */
function isFromPython(run: JsonNode): boolean {
  const runtime = run.get("extra", "runtime", "runtime").string();
  return runtime === null ? readMetadata(run).has("ls_method") : runtime === "python";
}

function hasRequest(run: JsonNode): boolean {
  const inputs = readInputs(run);
  return inputs.has("model", "max_tokens", "messages") && (inputs.get("messages").first().has("role") || inputs.has("thread"));
}

/** LangSmith's wrappers of OpenAI's client name that vendor, whichever model a gateway calls. */
function isChatRun(run: JsonNode): boolean {
  const isOfOpenAi = ["openai", "azure"].includes(readMetadata(run).get("ls_provider").string() ?? "");
  return (isOfOpenAi || isChatReply(run.get("outputs").unquoted())) && hasChatMessages(readInputs(run).get("messages"));
}

const namesClaude = (run: JsonNode): boolean => mayBeClaude(readMetadata(run).any("ls_model_name", "ls_provider").string() ?? "");

function explainMissingRequest(run: JsonNode): string {
  const [wrapper, setting] = isFromPython(run) ? ["wrap_anthropic", "hide_inputs"] : ["wrapAnthropic", "hideInputs"];
  const advice = readInputs(run).get("messages").isArray
    ? `Their inputs are in a framework's own format. Wrap Anthropic's client with ${wrapper}, or capture the calls with \`prefixscope record\`.`
    : `Their inputs are hidden. Turn off LANGSMITH_HIDE_INPUTS, or ${setting} in LangSmith's client.`;
  return `LangSmith runs in this file are calls to Claude without their requests, and were skipped. ${advice}`;
}

/**
 * The wrapper moves the system prompt to the front of `messages`, and this moves it back. A thread's continuation that the API
 * accepted had no system prompt, so a system-role message at its front is one of its new messages.
 */
function readRequest(run: JsonNode, json: JsonContext): JsonNode {
  const inputs = readInputs(run);
  const first = inputs.get("messages").first();
  const isContinuation = inputs.get("thread", "type").string() === "continue" && !run.get("error").string();
  const wasMoved = first.get("role").string() === "system" && !inputs.has("system") && !first.has("output_config");
  if (!wasMoved || isContinuation) return inputs;
  const messages = inputs.get("messages").items().slice(1);
  const members = inputs.memberTexts().set("system", first.get("content").text());
  members.set("messages", buildArrayText(messages.map((message) => message.text())));
  return parseJson(buildObjectText(members), json);
}

function readTokenCounts(metadata: JsonNode): LoggedTokenCounts {
  const readDetail = (...keys: string[]): number =>
    metadata
      .get("input_token_details")
      .any(...keys)
      .number() ?? 0;
  const writtenForHour = readDetail("ephemeral_1hr_input_tokens", "ephemeral_1h_input_tokens");
  const written = Math.max(readDetail("cache_creation"), readDetail("ephemeral_5m_input_tokens") + writtenForHour);
  const prompt = metadata.get("input_tokens").number();
  const output = metadata.get("output_tokens").number();
  return { prompt, output, read: readDetail("cache_read"), written, writtenForHour };
}

/** Python logs a reply that calls a tool as OpenAI would: all its text as one string or null, and a list of calls. */
function rebuildContent(reply: JsonNode): string {
  const text = reply.get("content").string();
  const calls = reply
    .get("tool_calls")
    .items()
    .map((call) =>
      buildObjectText({
        type: '"tool_use"',
        id: call.get("id").text(),
        name: call.get("function", "name").text(),
        input: call.get("function", "arguments").unquoted().text() ?? "{}",
      }),
    );
  return buildArrayText(text ? [JSON.stringify(makeTextBlock(text)), ...calls] : calls);
}

const isReply = (node: JsonNode): boolean => node.get("content").isArray || node.get("tool_calls").isArray;

/** From a stream, JavaScript's wrapper assembles only text and the input of the client's own tools. */
function isSketched(run: JsonNode, reply: JsonNode): boolean {
  const content = reply.get("content");
  if (!content.isArray || content.items().some((block) => block.get("signature").string() === "")) return true;
  return !isFromPython(run) && readInputs(run).get("stream").text() === "true";
}

/** An upper bound on the tokens that the API adds to a tool call's name and arguments. */
const TOKENS_AROUND_CALL = 100;

/** A token is at least one byte, so a reply with more tokens than its logged text and calls have bytes held something else too. */
function hasUnloggedTokens(content: string, calls: number, outputTokens: number): boolean {
  return outputTokens > Buffer.byteLength(content) + calls * TOKENS_AROUND_CALL;
}

function readResponse(run: JsonNode, json: JsonContext): Pick<HttpCall, "response" | "caveats"> {
  const error = run.get("error").string();
  if (error) return { response: rebuildErrorResponse(error, null, json) };
  const outputs = run.get("outputs").unquoted();
  const wrapped = outputs.any("message", "outputs", "output");
  // Python logs a stream's events if it cannot assemble them.
  if (wrapped.first().get("type").string() === "message_start") return { response: { status: 200, body: wrapped } };
  const reply = [outputs, wrapped].find(isReply) ?? ABSENT;
  const metadata = reply.get("usage_metadata").or(outputs.get("usage_metadata")).or(readMetadata(run).get("usage_metadata"));
  const usage = reply.get("usage").text() ?? JSON.stringify(buildUsage(readTokenCounts(metadata)));
  if (!reply.exists)
    return { response: usage ? { status: 200, body: parseJson(`{"type":"message","usage":${usage}}`, json) } : null };

  const members = reply.memberTexts().set("type", '"message"').set("usage", usage);
  for (const key of ["usage_metadata", "tool_calls", "output"]) members.delete(key);
  const caveats: Caveat[] = isSketched(run, reply) ? ["sketched_reply"] : [];
  if (!reply.get("content").isArray) {
    const content = rebuildContent(reply);
    members.set("content", content);
    if (hasUnloggedTokens(content, reply.get("tool_calls").items().length, metadata.get("output_tokens").number() ?? 0))
      caveats.push("unlogged_thinking");
  }
  return {
    response: { status: 200, body: restorePythonReply(parseJson(buildObjectText(members), json), json) },
    caveats,
  };
}

/** The wrapper replaces a completion's `usage`, and assembles only text and tool calls from a stream. */
function readChatCall(run: JsonNode, json: JsonContext): HttpCall {
  const body = readInputs(run);
  const request = { format: CHAT_SHAPE_FORMAT, body, headers: isFromPython(run) ? readPythonHeaders(body) : undefined };
  const error = run.get("error").string();
  if (error) return { ...request, response: rebuildErrorResponse(error, null, json) };
  const outputs = run.get("outputs").unquoted();
  const reply = [outputs, outputs.any("outputs", "output")].find(isChatReply);
  if (!reply) return { ...request, response: null };
  const usage = reply.get("usage").text() ?? JSON.stringify(buildChatUsage(readTokenCounts(reply.get("usage_metadata"))));
  return {
    ...request,
    response: { status: 200, body: parseJson(buildObjectText(reply.memberTexts().set("usage", usage)), json) },
    caveats: body.get("stream").text() === "true" ? ["sketched_reply"] : [],
  };
}

function readCall(run: JsonNode, json: JsonContext): HttpCall {
  if (isChatRun(run)) return readChatCall(run, json);
  const body = readRequest(run, json);
  return {
    format: langsmith.id,
    ...(isFromPython(run) ? { body: restorePythonArguments(body, json), headers: readPythonHeaders(body) } : { body }),
    ...readResponse(run, json),
  };
}

export const langsmith: Format = {
  id: "langsmith",
  name: "LangSmith runs",
  cannotProve: [
    "LangSmith logs a call's arguments, so an edit by a gateway cannot be seen. In JavaScript it joins the blocks of the system prompt into one text, so a change in how the prompt is split cannot be seen either. In Python, `messages.stream()` leaves no run if the API refuses it, or if the program does not iterate over it.",
  ],
  omissions: [
    {
      language: "python",
      advice:
        "LangSmith's `wrap_anthropic` logs no thinking for a reply that calls a tool, and has no setting for that. To see whether that thinking is sent back, log with Python's `capture()`.",
    },
    {
      mark: "sketched_reply",
      language: "other",
      advice:
        "LangSmith's `wrapAnthropic` logs no signatures for a streamed reply, and has no setting for that. To see whether they are sent back, log with the `fetch` wrapper.",
    },
  ],
  recognises: ({ node }) => node.get("run_type").string() === "llm" && (hasRequest(node) || isChatRun(node) || namesClaude(node)),
  open(reading) {
    const { collector } = reading;
    /** Each file gets one problem, and a gap for every run. */
    const explained = new WeakSet<Source>();
    return {
      read(found) {
        const { node, source } = found;
        const sessionHint = readSession(node);
        if (hasRequest(node) || isChatRun(node)) {
          const facts = { startedAt: readTime(node.get("start_time")), sessionHint, repeat: 0 };
          readHttpCall(found, { ...facts, ...readCall(node, collector.json) }, reading);
          return;
        }
        collector.gaps.add(found, { ...describeSkippedRecord(node.text() ?? ""), sessionId: sessionHint });
        if (!explained.has(source)) collector.addProblem(found, explainMissingRequest(node), null);
        explained.add(source);
      },
    };
  },
};
