import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { Hash } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { MASK } from "@/lib/credentials/request-head";
import type { ContentStore } from "@/lib/log/content-store";
import { getFormatTraits, wasChatShaped, wasConverse } from "@/lib/log/format-traits";
import { isMasked } from "@/lib/log/masks";
import { listMessageHashes } from "@/lib/log/message-list";
import { findUncountableSource, listUncountableTools, usesMcpConnector } from "@/lib/model/token-counting";

/**
 * Says why a logged request cannot be put to token counting.
 *
 * The API refuses a block if anything before it differs from what was signed. So a body that a logger masked or rebuilt is refused
 * whether or not the client made an edit, and the refusal would confirm a false prediction. Leaving out a server tool or an image,
 * which token counting does not take, would be such a difference too.
 *
 * Invariant: a request without an obstacle has the `system`, `tools` and `messages` that the client sent, value for value.
 */

const RECORD_IT = "Log the run with `prefixscope record`, and confirm that log.";
const CANNOT_LEAVE_OUT = "and leaving that out would be an edit of its own.";

const OBSTACLES = {
  cloud:
    "The request went to Bedrock or Vertex, whose bodies, model names and credentials differ from those of the Claude API's token counting.",
  chat: "The request was sent in OpenAI's chat shape, and the log does not show what the gateway made of it. Log the gateway's upstream side with `prefixscope record`, and confirm that log.",
  thread: "The request continues a message thread. It holds no earlier thinking, and token counting takes no threads.",
  inexact: `The log has a tracer's or a library's version of the request, or only part of it. The API could refuse that even without an edit. ${RECORD_IT}`,
  masked: `Part of the request is masked or cut in the log. The API would refuse that even without an edit. ${RECORD_IT}`,
  serverTool: `The request has a server tool. Token counting does not take one, ${CANNOT_LEAVE_OUT}`,
  mcp: `The request uses the MCP connector. Token counting does not take it, ${CANNOT_LEAVE_OUT}`,
  source: `The request gives an image or a document by URL or file id. Token counting does not take one, ${CANNOT_LEAVE_OUT}`,
};
type Obstacle = keyof typeof OBSTACLES;

function findCallObstacle(exchange: Exchange): Obstacle | null {
  const { logged, platform, params, continuesId } = exchange;
  if (wasChatShaped(exchange)) return "chat";
  if (platform === "bedrock" || platform === "vertex" || wasConverse(exchange) || params.anthropic_version !== undefined)
    return "cloud";
  if (continuesId !== null) return "thread";
  const isAltered = logged.unlogged.length > 0 || logged.caveats?.some((caveat) => caveat !== "sketched_reply");
  if (isAltered || getFormatTraits(logged.format).loggedAt !== "wire") return "inexact";
  return usesMcpConnector(params) ? "mcp" : null;
}

/** `jsonText` is a request's `system`, its `tools` or one of its messages. */
function findContentObstacle(jsonText: string): Obstacle | null {
  if (isMasked(jsonText) || jsonText.includes(`":"${MASK}"`)) return "masked";
  const value: Json = JSON.parse(jsonText);
  if (listUncountableTools(value).length > 0) return "serverTool";
  if (usesMcpConnector({ tools: value })) return "mcp";
  return findUncountableSource(value) ? "source" : null;
}

export class ObstacleFinder {
  /** Memoized, because each request repeats the content of the one before. */
  private readonly byContent = new Map<Hash, { obstacle: Obstacle | null }>();

  constructor(private readonly content: ContentStore) {}

  /** Returns the reason as a sentence that holds no log text, or null if the request can be sent. */
  find({ exchange }: AnalysedRequest): string | null {
    const obstacle = findCallObstacle(exchange) ?? this.searchContent(exchange);
    return obstacle && OBSTACLES[obstacle];
  }

  private searchContent({ logged }: Exchange): Obstacle | null {
    for (const hash of [logged.system, logged.tools, ...listMessageHashes(logged.messages)]) {
      if (hash === null) continue;
      const { obstacle } = getOrCreate(this.byContent, hash, () => ({ obstacle: findContentObstacle(this.content.text(hash)) }));
      if (obstacle) return obstacle;
    }
    return null;
  }
}
