import { pluck } from "@/lib/base/maps";
import { hostOf, type LoggedRequest } from "@/lib/log/log";
import { isToolCall } from "@/lib/model/blocks";
import type { Usage } from "@/lib/model/usage";
import type { RequestKind } from "@/lib/model/vocabulary";
import { contentIn, type History } from "./history";
import { areDisjoint, haveOverlap, looksIssued } from "./ids";
import type { Message } from "./message";
import type { SystemPrompt, ToolList } from "./setup";
import { isAtProvider, isOnWire, vantageOf } from "./vantage";

/** Whether two records are of one call. */

/** What an exchange says of the call that it records. */
export interface CallRecord {
  logged: LoggedRequest;
  kind: RequestKind;
  system: SystemPrompt;
  tools: ToolList;
  history: History;
  reply: Message | null;
  messageId: string | null;
  usage: Usage | null;
}

/** How much later than its client a gateway sends a call on: as a rule, and after a wait in its queue. */
const HOP_MS = 5000;
const QUEUE_MS = 60_000;

function readIdentifiers(messages: Message[]): { signatures: string[]; callIds: string[]; texts: string[] } {
  const contents = contentIn(messages);
  return {
    signatures: messages.flatMap(({ blocks }) =>
      blocks.flatMap((one) => (one.kind === "thinking" && one.signed ? one.signature : [])),
    ),
    callIds: contents.flatMap(({ type, callId }) => (isToolCall(type) && callId ? callId : [])),
    texts: contents.flatMap(({ type, hash }) => (type === "text" ? hash : [])),
  };
}

const readReplyIdentifiers = ({ reply }: CallRecord): ReturnType<typeof readIdentifiers> => readIdentifiers(reply ? [reply] : []);
const listRequestIds = ({ logged }: CallRecord): string[] => [logged.response?.headers["request-id"] ?? []].flat();

/** What the API issued for this call alone. */
export function listIssuedIds(record: CallRecord): string[] {
  const { signatures, callIds } = readReplyIdentifiers(record);
  return [
    ...[record.messageId ?? [], ...listRequestIds(record), ...callIds.slice(0, 1)].flat().filter((id) => looksIssued("call", id)),
    ...signatures.slice(0, 1).filter((signature) => looksIssued("signature", signature)),
  ];
}

/** Equal for records that one store would have taken for one, had they not gone to two hosts. */
export function listSendingKeys({ logged: { openKey, params, system, tools, messages }, messageId }: CallRecord): string[] {
  return [openKey, ...(messageId ? [[params, system, tools, messages?.hash, messageId].join()] : [])];
}

/** How far its conversation has come, in terms that neither a tracer nor most gateways change. */
export function getPositionKey({ history }: CallRecord): string {
  if (!history.turn) return history.end?.content.hash ?? "";
  const { callIds, texts } = readIdentifiers(history.turn.messages);
  return callIds[0] ?? texts.at(-1) ?? "";
}

/** The ids and signatures that the API issued for the last reply that the request replays. */
function findReplayedIds({ history }: CallRecord): { callIds: string[]; signatures: string[] } {
  const { callIds, signatures } = readIdentifiers(history.turn?.messages ?? []);
  return {
    callIds: callIds.filter((id) => looksIssued("call", id)),
    signatures: signatures.filter((signature) => looksIssued("signature", signature)),
  };
}

/**
 * How well two records that stand at one place show that they are of one conversation. Two chats can both have reached the
 * reply "Done.", and a failed call has no reply of its own to tell them apart. Taking their two 400s for one would leave one
 * of the chats looking healthy.
 */
export function weighSharedPlace(a: CallRecord, b: CallRecord): "firm" | "weak" | "contradicted" {
  if (!a.history.turn || (a.reply && b.reply)) return "firm";
  const one = findReplayedIds(a);
  const other = findReplayedIds(b);
  if (haveOverlap(one.callIds, other.callIds) || haveOverlap(one.signatures, other.signatures)) return "firm";
  return areDisjoint(one.signatures, other.signatures) ? "contradicted" : "weak";
}

export function measureMsApart({ logged: a }: CallRecord, { logged: b }: CallRecord): number | null {
  return a.startedAt === null || b.startedAt === null ? null : Math.abs(a.startedAt - b.startedAt);
}

export function changesPrefix(outer: CallRecord, inner: CallRecord): boolean {
  const [a, b] = [outer, inner].map(({ system, tools, history }) => [system.hash, tools.hash, history.end?.historyHash].join());
  return a !== b;
}

/** Its reply has ids, and none is the API's. A stub gives the same to every test, often under a clock that stands still. */
function isStubbed(record: CallRecord): boolean {
  const { signatures, callIds } = readReplyIdentifiers(record);
  return signatures.length + callIds.length > 0 && listIssuedIds(record).length === 0;
}

function areContradictory(a: CallRecord, b: CallRecord): boolean {
  const [one, other] = [readReplyIdentifiers(a), readReplyIdentifiers(b)];
  const answered = a.logged.response !== null && b.logged.response !== null;
  const [counts, failed] = [a.logged.endpoint === "count_tokens", a.kind === "error"];
  if (counts !== (b.logged.endpoint === "count_tokens") || (answered && failed !== (b.kind === "error"))) return true;
  return areDisjoint(one.signatures, other.signatures) || areDisjoint(one.callIds, other.callIds);
}

/** Where no id is shared, all else that both show must agree. */
function haveSameOutcome(a: CallRecord, b: CallRecord): boolean {
  const issued = [a, b].map(({ messageId }) => (messageId?.startsWith("msg_") ? [messageId] : []));
  const [one = [], other = []] = [a, b].map((record) => listRequestIds(record).filter((id) => id.startsWith("req_")));
  const [statuses, counts] = [pluck([a.logged, b.logged], "response"), pluck([a, b], "usage")];
  if (areDisjoint(issued[0] ?? [], issued[1] ?? []) || areDisjoint(one, other)) return false;
  if (statuses[0] && statuses[1] && statuses[0].status !== statuses[1].status) return false;
  if (counts[0] && counts[1]) return counts[0].outputTokens === counts[1].outputTokens;
  return !areDisjoint(readReplyIdentifiers(a).texts, readReplyIdentifiers(b).texts);
}

/**
 * `shared` is what the two have in common: an id that the API issued, perhaps to no third record, a body and its id or time,
 * or only their place. A mock gives one id to call after call, and a client that fails over sends one body to two providers.
 */
export function isSameCall(a: CallRecord, b: CallRecord, shared: "id" | "sole_id" | "sending" | "place"): boolean {
  const soon = (ms: number): boolean => (measureMsApart(a, b) ?? Infinity) <= ms;
  const inPlace = getPositionKey(a) === getPositionKey(b);
  if (areContradictory(a, b)) return false;
  if (vantageOf(a.logged) === vantageOf(b.logged)) {
    const signed = readReplyIdentifiers(a).signatures.some((signature) => looksIssued("signature", signature));
    return shared === "sole_id" && isOnWire(a.logged) && !hostOf(a.logged) && signed && inPlace && soon(QUEUE_MS);
  }
  if (shared === "sending") return true;
  const onWire = isOnWire(a.logged) && isOnWire(b.logged);
  const providers = [a, b].filter(({ logged }) => isAtProvider(logged)).length;
  if (shared !== "place") return inPlace || (shared === "sole_id" && (!onWire || providers === 1));
  const failsOver = onWire && providers === 2 && hostOf(a.logged) !== hostOf(b.logged);
  const areTwoTests = isStubbed(a) && isStubbed(b) && changesPrefix(a, b);
  return !failsOver && !areTwoTests && soon(HOP_MS) && haveSameOutcome(a, b);
}
