import { asObject, type Json, type JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { THINKING_REFUSED } from "@/lib/model/api-error";
import { toBlocks } from "@/lib/model/blocks";
import { readTime } from "../api/times";
import type { DraftRequest } from "../call";
import type { Collector } from "../collector";
import type { Source } from "../source";
import { TranscriptRebuilder } from "../transcripts/transcript";
import { toPlainValue } from "../translations/logged-json";
import type { Format, FormatReader, LocatedRecord } from "./format";

/** An email address. */
const EMAIL_ADDRESS = /[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+/g;
/** The response given to a request that the API refused over its thinking. The transcript does not have the real one. */
const REFUSAL = JSON.stringify({ type: "error", error: { message: THINKING_REFUSED } });

/** A request and its reply. The transcript has one row for each block of the reply, and either side can be written first. */
interface Call {
  draft?: DraftRequest;
  reply?: { message: JsonObject; blocks: Map<number, Json[]>; requestId: string | null };
}

class TranscriptReader implements FormatReader {
  private transcript: TranscriptRebuilder;
  private calls = new Map<string | null, Call>();
  /** The last two requests of the file, older first. */
  private latest: Call[] = [];
  private hasReplies = false;
  /** Transcripts without any reply from a model. They are no problem if other files of the import have requests. */
  private readonly unused: Source[] = [];

  constructor(private readonly collector: Collector) {
    this.transcript = new TranscriptRebuilder(collector);
  }

  get needsAllContent(): boolean {
    return this.calls.size > 0;
  }

  read(found: LocatedRecord): void {
    const { node } = found;
    const type = node.get("type").string();
    const readField = (key: string): Json => toPlainValue(node.get(key));
    if (type === "api-request-shape") this.transcript.addShape(readField("shapeHash"), readField("shape"));
    else if (type === "api-request-blob") this.transcript.addMessage(readField("hash"), readField("message"));
    else if (type === "api-request") this.readRequest(found);
    else if (type === "attachment") this.readAttachment(node.get("attachment"));
    else if (type === "user" || type === "assistant") {
      const message = asObject(readField("message"));
      this.transcript.addRow(message);
      this.hasReplies ||= type === "assistant" && message.model !== "<synthetic>";
      if (node.get("requestRef").isString) this.readBlocks(node, message);
    }
  }

  endFile(source: Source): void {
    if (source.format === claudeTranscript.id) {
      source.lookalike = "transcript";
      if (!this.hasReplies) this.unused.push(source);
    }
    this.transcript.close();
    this.transcript = new TranscriptRebuilder(this.collector);
    this.calls = new Map();
    this.latest = [];
    this.hasReplies = false;
  }

  finish(): void {
    for (const source of this.unused) source.supports = this.collector.requestCount > 0;
  }

  private readRequest(found: LocatedRecord): void {
    const { node } = found;
    const call = this.getCall(node.get("id"));
    // A forked session repeats rows.
    if (call.draft) return;
    const { body, messages, proven } = this.transcript.rebuild(asObject(toPlainValue(node)));
    call.draft = this.collector.addRequest(found, {
      format: claudeTranscript.id,
      body: parseJson(body, this.collector.json),
      messages,
      startedAt: readTime(node.get("timestamp")),
      sessionHint: node.get("sessionId").string(),
      repeat: 0,
      ...(!proven && { unlogged: ["system", "tools", "messages"], caveats: ["unproven"] }),
    });
    this.latest = [...this.latest.slice(-1), call];
    for (const recent of this.latest) this.attachReply(recent);
  }

  private readBlocks(row: JsonNode, message: JsonObject): void {
    const call = this.getCall(row.get("requestRef"));
    // A failed stream is retried under the same `requestRef`. A new message id starts the reply again.
    if (!call.reply || call.reply.message.id !== message.id) call.reply = { message, blocks: new Map(), requestId: null };
    const { blocks } = call.reply;
    blocks.set(row.get("apiBlockIndex").number() ?? blocks.size, toBlocks(message.content));
    call.reply = { message, blocks, requestId: row.get("requestId").string() };
    this.attachReply(call);
  }

  private readAttachment(attachment: JsonNode): void {
    for (const address of attachment.get("context", "userEmail").string()?.match(EMAIL_ADDRESS) ?? [])
      this.transcript.hideAccount(address);
    if (attachment.get("type").string() !== "thinking_stripped") return;
    // This attachment is the only trace of a 400 about thinking. It follows the retry that was sent without thinking, so the
    // refused request is the one before that.
    const [refused, retry] = this.latest;
    if (refused?.draft && retry && !refused.reply)
      refused.draft.answer = this.collector.storeResponse({ status: 400, body: Buffer.from(REFUSAL) });
  }

  /**
   * Gives the call's draft the reply so far. Every row already has the final stop reason, so that does not show whether the last
   * reply of a file that is still being written has all of its blocks.
   */
  private attachReply(call: Call): void {
    if (!call.draft || !call.reply) return;
    const { message, blocks, requestId } = call.reply;
    const indexes = [...blocks.keys()].sort((a, b) => a - b);
    const content = indexes.flatMap((index) => blocks.get(index) ?? []);
    const hasEnded =
      call !== this.latest.at(-1) || (message.stop_reason !== "tool_use" && asObject(content.at(-1)).type === "text");
    const partial = !hasEnded || !message.stop_reason || indexes.at(-1) !== indexes.length - 1;
    const text = this.transcript.maskAccounts(JSON.stringify({ ...message, content }));
    call.draft.answer = this.collector.storeResponse({
      status: 200,
      body: parseJson(text, this.collector.json),
      id: requestId,
      partial,
    });
  }

  private getCall(id: JsonNode): Call {
    const call = this.calls.get(id.string()) ?? {};
    this.calls.set(id.string(), call);
    return call;
  }
}

/**
 * The transcript of a Claude Code session or subagent. Rows of other types identify accounts and machines, and are never read.
 */
export const claudeTranscript: Format = {
  id: "claude-transcript",
  name: "Claude Code transcript",
  cannotProve: [
    "A transcript lacks side calls such as compaction, the text of a 400 error and what the API reported, and an edit by a gateway cannot be seen in it. `prefixscope record` logs those too.",
  ],
  recognises({ node }) {
    const type = node.get("type").string() ?? "";
    if (!node.has("sessionId") || node.any("request", "messages").exists) return false;
    return type.startsWith("api-request") || (["user", "assistant", "attachment", "system"].includes(type) && node.has("uuid"));
  },
  open: ({ collector }) => new TranscriptReader(collector),
};
