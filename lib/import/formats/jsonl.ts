import { groupBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { DraftRequest } from "../call";
import type { Source, SourceLine } from "../source";
import { isTooNew, readExportNote } from "./export-note";
import type { Format, FormatReader, LocatedRecord, Reading } from "./format";
import { readHttpCall } from "./http-call";
import { findCaughtFailure, findRequest, findResponse, isStreamEvent, readCall, readPairingKeys } from "./jsonl-shapes";
import { ReplyPairing } from "./reply-pairing";

const NO_PAIRING_KEYS = { id: null, session: null };

class JsonlReader implements FormatReader {
  private pairing: ReplyPairing;
  /** The stream being collected, where the log has each event as a separate record. */
  private stream: { where: SourceLine; events: string[] } | null = null;

  constructor(private readonly reading: Reading) {
    this.pairing = new ReplyPairing(reading.collector);
  }

  read(found: LocatedRecord): void {
    const { node, source } = found;
    const type = node.get("type").string();
    const continuesStream = isStreamEvent(node) ? type !== "message_start" : type === "error";
    if (!continuesStream) this.endStream();

    if (type === "message_start") this.stream = { where: { source, line: found.line }, events: [] };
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
    const answer = response && this.reading.collector.storeResponse(response);
    if (answer) this.pairing.addResponse(found, answer, readPairingKeys(found.node));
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
    const answer = this.reading.collector.storeStreamedResponse(events);
    if (answer) this.pairing.addResponse(where, answer, NO_PAIRING_KEYS);
  }
}

/** Our own format, and the home-made logs that resemble it (`jsonl-shapes.ts`). */
export const jsonl: Format = {
  id: "jsonl",
  name: "JSON Lines",
  cannotProve: [],
  recognises: ({ node }) => findRequest(node).exists || isStreamEvent(node) || findResponse(node) !== null,
  open: (reading) => new JsonlReader(reading),
};
