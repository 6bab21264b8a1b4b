import { isObject, type JsonObject } from "@/lib/base/json";
import { findUncountableSource, listUncountableTools, TOKEN_COUNTING_FIELDS, usesMcpConnector } from "@/lib/model/token-counting";
import { NOT_PERMITTED, throwFirstFault } from "./refusal";

/** Refuses what the Messages API takes and token counting does not. */
export function checkTokenCount(body: JsonObject): void {
  const unknownField = Object.keys(body).find((field) => body[field] !== undefined && !TOKEN_COUNTING_FIELDS.has(field));
  const serverTools = listUncountableTools(body.tools);
  const source = findUncountableSource(body.messages);
  throwFirstFault([
    isObject(body.thread) && "thread: not supported when counting tokens.",
    unknownField && `${unknownField}: ${NOT_PERMITTED}`,
    serverTools.length > 0 &&
      `Server tools are not supported in the count_tokens endpoint: ${serverTools.join(", ")}. Use the /v1/messages endpoint instead.`,
    usesMcpConnector(body) && "The MCP connector is not supported in the token counting endpoint.",
    source && `${source === "url" ? "URL" : "File"} sources are not supported in the token counting endpoint.`,
  ]);
}
