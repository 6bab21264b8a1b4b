import { groupBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import { assembleReply } from "../api/bodies";
import type { ReplyBody } from "../api/stream";
import type { DraftRequest, RawResponse } from "../call";
import type { Source, SourceLine } from "../source";
import { isLoneReplyFromClaude } from "./chat-call";
import { isTooNew, readExportNote } from "./export-note";
import type { Format, FormatReader, LocatedRecord, Reading } from "./format";
import { readHttpCall } from "./http-call";
import {
  findCaughtFailure,
  findRequest,
  findResponse,
  isChatChunkRecord,
  isStreamEvent,
  readCall,
  readPairingKeys,
} from "./jsonl-shapes";
import { type PairingKeys, ReplyPairing } from "./reply-pairing";

const NO_PAIRING_KEYS = { id: null, session: null };

class JsonlReader implements FormatReader {
  private pairing: ReplyPairing;
  /** The stream being collected, where the log has each event as a separate record. Chat chunks share an id. */
  private stream: { where: SourceLine; events: string[]; chunkId: string | null } | null = null;

  constructor(private readonly reading: Reading) {
    this.pairing = new ReplyPairing(reading.collector);
  }

  read(found: LocatedRecord): void {
    const { node, source } = found;
    const type = node.get("type").string();
    const chunkId = isChatChunkRecord(node) ? (node.get("id").string() ?? "") : null;
    if (!this.continuesStream(node, chunkId)) this.endStream();

    if (type === "message_start" || chunkId !== null)
      this.stream ??= { where: { source, line: found.line }, events: [], chunkId };
    if (this.stream) this.addEvent(this.stream.events, node.text() ?? "", type === "message_stop" || type === "error");
    else if (findRequest(node).exists) this.readRequest(found);
    else this.readResponse(found);
  }

  endFile(_: Source, isIntact: boolean): void {
    const { collector } = this.reading;
    this.endStream();
    const { loneRequests, loneResponses } = this.pairing;
    this.pairing = new ReplyPairing(collector);
    if (!isIntact) return;
    for (const draft of loneRequests) collector.files.addRequest(draft);
    for (const [where, answer] of loneResponses) collector.files.addResponse(where, answer);
  }

  finish(): void {
    const { collector } = this.reading;
    for (const [source, lines] of groupBy(collector.files.pairByName(), (where) => where.source))
      collector.addProblem(
        { source, line: lines[0]?.line ?? null },
        `${formatCount(lines.length, "response")} here cannot be matched to a request. Log each with its request, or import the files that pair them.`,
      );
  }

  forgetDrafts(drafts: Set<DraftRequest>): void {
    this.pairing.forget(drafts);
  }

  private continuesStream(node: JsonNode, chunkId: string | null): boolean {
    const openId = this.stream?.chunkId ?? null;
    if (chunkId !== null) return openId !== null && (chunkId === openId || chunkId === "" || openId === "");
    if (openId !== null) return false;
    const type = node.get("type").string();
    return isStreamEvent(node) ? type !== "message_start" : type === "error";
  }

  private readRequest(found: LocatedRecord): void {
    const { collector } = this.reading;
    const note = found.node.get("prefixscope");
    if (isTooNew(note)) {
      collector.addProblem(found, "A newer Prefixscope wrote this record. Upgrade to read it.");
      return;
    }
    const call = Object.assign(readCall(found.node, jsonl.id), readExportNote(note));
    call.response ??= findCaughtFailure(found.node, collector.json);
    if (call.response) call.response.partial = note.get("partial").text() === "true";
    const draft = readHttpCall(found, call, this.reading);
    if (draft) this.pairing.addRequest(draft, readPairingKeys(found.node));
  }

  private readResponse(found: LocatedRecord): void {
    const response = findResponse(found.node);
    if (response) this.pairReply(found, response, this.reading.collector.decodeResponse(response), readPairingKeys(found.node));
  }

  /** Another vendor's request was passed over, so its reply must not be given to an earlier request to Claude. */
  private pairReply(where: SourceLine, raw: Omit<RawResponse, "body">, reply: ReplyBody, keys: PairingKeys): void {
    const { collector } = this.reading;
    const isOfOtherVendor = reply.chatThinking && !isLoneReplyFromClaude(reply, collector);
    const answer = isOfOtherVendor ? null : collector.storeReply(raw, reply);
    if (answer) this.pairing.addResponse(where, answer, keys);
    if (isOfOtherVendor) collector.passOver(where, "openai");
  }

  private addEvent(events: string[], text: string, isLast: boolean): void {
    this.reading.collector.budget.hold(text.length);
    events.push(text);
    if (isLast) this.endStream();
  }

  private endStream(): void {
    if (!this.stream) return;
    const { where, events } = this.stream;
    this.stream = null;
    for (const text of events) this.reading.collector.budget.hold(-text.length);
    this.pairReply(where, {}, assembleReply(events, this.reading.collector.json), NO_PAIRING_KEYS);
  }
}

/** Our own format, and the home-made logs that resemble it (`jsonl-shapes.ts`). */
export const jsonl: Format = {
  id: "jsonl",
  name: "JSON Lines",
  cannotProve: [],
  recognises: ({ node }) =>
    findRequest(node).exists || isStreamEvent(node) || isChatChunkRecord(node) || findResponse(node) !== null,
  open: (reading) => new JsonlReader(reading),
};
