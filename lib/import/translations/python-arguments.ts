import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { PYTHON_SPANS_USER_AGENT } from "@/lib/log/log";
import { NOT_LOGGED } from "@/lib/log/masks";
import { type Headers, readHeaders } from "../api/headers";
import { translateRepr } from "./python-repr";

/**
 * Turns the arguments of a call to Python's SDK, as a tracer logs them, into the body that the SDK sends. An argument can be an
 * object that JSON cannot hold, and the tracer then logs its text:
 *
 *     "system": "NOT_GIVEN"                                   not sent
 *     "content": ["TextBlock(text='Hi', type='text')"]        [{"text":"Hi","type":"text"}]
 *     "content": "<generator object at 0x7f3a>"               masked, because the log does not show what was sent
 *
 * Invariant: a string is taken for an object only where the API accepts no string, or where it is the default text of an object.
 */

const NOT_SENT = /^(?:NOT_GIVEN|<anthropic\.(?:\w+\.)?Omit object at 0x[\da-f]+>)$/;
const OPAQUE_OBJECT = /^<[\w.]+ object (?:[\w.<>]+ )?at 0x[\da-f]+>$/;
/** A quick test of JSON text, so that a request of plain values is not rebuilt. */
const MAY_NEED_RESTORING = /"[A-Z][\w[\]~., ]{0,300}\(\w+=|"parsed_output"| at 0x[\da-f]+>"|"NOT_GIVEN"/;

const MASKED_BLOCK = JSON.stringify({ type: "text", text: NOT_LOGGED });
const MASKED_MESSAGE = JSON.stringify({ role: "user", content: NOT_LOGGED });

const mayNeedRestoring = (node: JsonNode): boolean => MAY_NEED_RESTORING.test(node.text() ?? "");
const isOpaque = (node: JsonNode): boolean => OPAQUE_OBJECT.test(node.string() ?? "");

/** Returns the object that a string stands for, `ABSENT` if it cannot be read, and any other value as it is. */
function restoreObject(node: JsonNode, json: JsonContext): JsonNode {
  const text = node.string();
  if (text === null) return node;
  // `parsed_output` comes last and is never sent. It is the program's own object, and can hold any type, such as a date.
  const translated = translateRepr(text) ?? translateRepr(text.replace(/, parsed_output=.*/s, ")"));
  return translated === null ? ABSENT : parseJson(translated, json);
}

function restoreBlocks(content: JsonNode, json: JsonContext, depth: number): string | undefined {
  if (isOpaque(content)) return JSON.stringify(NOT_LOGGED);
  return content.isArray ? buildArrayText(content.items().map((block) => restoreBlock(block, json, depth))) : content.text();
}

/** Blocks nest three deep at most: a tool's result, a search result in it, and that result's text. */
function restoreBlock(logged: JsonNode, json: JsonContext, depth = 0): string | undefined {
  const block = restoreObject(logged, json);
  if (!block.exists) return MASKED_BLOCK;
  if (!block.isObject || depth > 2) return block.text();
  // The SDK's helpers add `parsed_output` to a text block, and leave it out when the block is sent back.
  const members = block.memberTexts().set("parsed_output", undefined);
  for (const key of ["content", "citations"]) {
    const value = block.get(key);
    const isServerResult = /^(?!mcp_)\w+_tool_result$/.test(block.get("type").string() ?? "") && value.isString;
    if (value.exists)
      members.set(key, isServerResult ? restoreObject(value, json).or(value).text() : restoreBlocks(value, json, depth + 1));
  }
  return buildObjectText(members);
}

function restoreMessage(logged: JsonNode, json: JsonContext): string | undefined {
  if (!mayNeedRestoring(logged)) return logged.text();
  const message = restoreObject(logged, json);
  if (!message.isObject) return MASKED_MESSAGE;
  // A whole reply has more fields than a message, such as its id and usage.
  const members = logged.isString ? new Map([["role", message.get("role").text()]]) : message.memberTexts();
  return buildObjectText(members.set("content", restoreBlocks(message.get("content"), json, 0)));
}

function restoreArgument(key: string, value: JsonNode, json: JsonContext): string | undefined {
  if (NOT_SENT.test(value.string() ?? "")) return undefined;
  if (key === "system" || key === "tools") return isOpaque(value) ? JSON.stringify(NOT_LOGGED) : value.text();
  if (key !== "messages" || !value.isArray) return value.text();
  return buildArrayText(value.items().map((message) => restoreMessage(message, json)));
}

export function restorePythonArguments(logged: JsonNode, json: JsonContext): JsonNode {
  if (!logged.isObject || !mayNeedRestoring(logged)) return logged;
  const members = [...logged.members()].map(([key, value]) => [key, restoreArgument(key, value, json)] as const);
  return parseJson(buildObjectText(members), json);
}

/** Whether `restorePythonArguments` had to mask a block or a message, which could then have been anything. */
export function hasUnreadObjects(restored: JsonNode): boolean {
  const text = restored.get("messages").text() ?? "";
  return text.includes(MASKED_BLOCK) || text.includes(MASKED_MESSAGE);
}

/** Returns a logged reply as the SDK would send it back. */
export function restorePythonReply(reply: JsonNode, json: JsonContext): JsonNode {
  if (!reply.text()?.includes('"parsed_output"')) return reply;
  return parseJson(buildObjectText(reply.memberTexts().set("content", restoreBlocks(reply.get("content"), json, 0))), json);
}

/** The headers among a call's arguments, with the user agent that marks the program as Python's. */
export function readPythonHeaders(body: JsonNode): Headers {
  return new Map([["user-agent", PYTHON_SPANS_USER_AGENT], ...(readHeaders(body.get("extra_headers")) ?? [])]);
}
