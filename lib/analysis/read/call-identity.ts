import type { RequestKind } from "@/lib/base/vocabulary";
import { getHost, type LoggedRequest } from "@/lib/log/log";
import { isToolCall } from "@/lib/model/blocks";
import type { Usage } from "@/lib/model/usage";
import { type History, listContent } from "./history/nodes";
import { areDisjoint, haveOverlap, looksIssued } from "./ids";
import { getLoggerKey, isLoggedAsSent, isSentToProvider } from "./loggers";
import type { Message } from "./message";
import type { SystemPrompt, ToolList } from "./setup";

/**
 * Decides whether two records, such as a client's and a gateway's, are of the same API call. `same-calls.ts` finds the pairs to
 * ask about.
 */

/** The parts of an `Exchange` that identify its call. */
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

/** How much later than its client a gateway usually sends a call on. */
const HOP_MS = 5000;
/** How much later it may do so if the call waited in a queue. */
const QUEUE_MS = 60_000;

function readIdentifiers(messages: Message[]): { signatures: string[]; callIds: string[]; texts: string[] } {
  const contents = listContent(messages);
  return {
    signatures: messages.flatMap(({ blocks }) =>
      blocks.flatMap((block) => (block.kind === "thinking" && block.signed ? block.signature : [])),
    ),
    callIds: contents.flatMap(({ type, callId }) => (isToolCall(type) && callId ? callId : [])),
    texts: contents.flatMap(({ type, hash }) => (type === "text" ? hash : [])),
  };
}

const readReplyIdentifiers = ({ reply }: CallRecord): ReturnType<typeof readIdentifiers> => readIdentifiers(reply ? [reply] : []);
const listRequestIds = ({ logged }: CallRecord): string[] => [logged.response?.headers["request-id"] ?? []].flat();

/**
 * The ids that the API issued for this call alone: the message id, the request id, and the reply's first call id and signature.
 */
export function listIssuedIds(record: CallRecord): string[] {
  const { signatures, callIds } = readReplyIdentifiers(record);
  const ids = [record.messageId ?? [], ...listRequestIds(record), ...callIds.slice(0, 1)].flat();
  return [
    ...ids.filter((id) => looksIssued("call", id)),
    ...signatures.slice(0, 1).filter((signature) => looksIssued("signature", signature)),
  ];
}

/**
 * Keys of the body with its time, and of the body with its message id. An import would deduplicate records that share one, had
 * they the same host.
 */
export function listSendingKeys({ logged: { openKey, params, system, tools, messages }, messageId }: CallRecord): string[] {
  return [openKey, ...(messageId ? [[params, system, tools, messages?.hash, messageId].join()] : [])];
}

/**
 * How far the record's conversation has come: the first call id or last text of its last turn. Tracers and most gateways change
 * neither.
 */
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
 * How well two records with the same position key show that they are of one conversation. Two chats can both have reached the
 * reply "Done.", and a failed call has no reply of its own to tell them apart. Taking their two 400s for one would leave one of
 * the chats looking healthy. Likewise, the chats of two services can both open with "Hi", and only their system prompts differ.
 */
export function weighSharedPlace(a: CallRecord, b: CallRecord): "firm" | "weak" | "contradicted" {
  if (a.reply && b.reply) return "firm";
  if (!a.history.turn) return a.system.hash === b.system.hash ? "firm" : "weak";
  const idsOfA = findReplayedIds(a);
  const idsOfB = findReplayedIds(b);
  if (haveOverlap(idsOfA.callIds, idsOfB.callIds) || haveOverlap(idsOfA.signatures, idsOfB.signatures)) return "firm";
  return areDisjoint(idsOfA.signatures, idsOfB.signatures) ? "contradicted" : "weak";
}

export function measureMsApart({ logged: a }: CallRecord, { logged: b }: CallRecord): number | null {
  return a.startedAt === null || b.startedAt === null ? null : Math.abs(a.startedAt - b.startedAt);
}

export function haveDifferentPrefixes(a: CallRecord, b: CallRecord): boolean {
  return (
    a.system.hash !== b.system.hash || a.tools.hash !== b.tools.hash || a.history.end?.historyHash !== b.history.end?.historyHash
  );
}

/**
 * Whether the reply has ids, none of them issued by the API. A mock gives every test the same ids, often under a frozen clock.
 */
function isStubbed(record: CallRecord): boolean {
  const { signatures, callIds } = readReplyIdentifiers(record);
  return signatures.length + callIds.length > 0 && listIssuedIds(record).length === 0;
}

function haveDifferentReplies(a: CallRecord, b: CallRecord): boolean {
  const idsOfA = readReplyIdentifiers(a);
  const idsOfB = readReplyIdentifiers(b);
  return areDisjoint(idsOfA.signatures, idsOfB.signatures) || areDisjoint(idsOfA.callIds, idsOfB.callIds);
}

function areContradictory(a: CallRecord, b: CallRecord): boolean {
  if ((a.logged.endpoint === "count_tokens") !== (b.logged.endpoint === "count_tokens")) return true;
  const bothAnswered = a.logged.response !== null && b.logged.response !== null;
  if (bothAnswered && (a.kind === "error") !== (b.kind === "error")) return true;
  return haveDifferentReplies(a, b);
}

/** Whether the two responses have different message ids, request ids, tool-call ids or signatures. */
export function haveDifferentIds(a: CallRecord, b: CallRecord): boolean {
  const listMessageIds = ({ messageId }: CallRecord): string[] => (messageId?.startsWith("msg_") ? [messageId] : []);
  const listApiRequestIds = (record: CallRecord): string[] => listRequestIds(record).filter((id) => id.startsWith("req_"));
  return (
    areDisjoint(listMessageIds(a), listMessageIds(b)) ||
    areDisjoint(listApiRequestIds(a), listApiRequestIds(b)) ||
    haveDifferentReplies(a, b)
  );
}

/** For records that share no id: everything that both show of the response must agree. */
function haveSameOutcome(a: CallRecord, b: CallRecord): boolean {
  if (haveDifferentIds(a, b)) return false;
  if (a.logged.response && b.logged.response && a.logged.response.status !== b.logged.response.status) return false;
  if (a.usage && b.usage) return a.usage.outputTokens === b.usage.outputTokens;
  return !areDisjoint(readReplyIdentifiers(a).texts, readReplyIdentifiers(b).texts);
}

/**
 * `shared` says what the two records have in common:
 *
 *     sole_id   an issued id that no third record has
 *     id        an issued id that other records have too, as when a mock gives one id to call after call
 *     sending   a key from `listSendingKeys`
 *     place     only the key from `getPositionKey`
 */
export function isSameCall(a: CallRecord, b: CallRecord, shared: "id" | "sole_id" | "sending" | "place"): boolean {
  const areWithin = (ms: number): boolean => (measureMsApart(a, b) ?? Infinity) <= ms;
  const samePosition = getPositionKey(a) === getPositionKey(b);
  if (areContradictory(a, b)) return false;
  if (getLoggerKey(a.logged) === getLoggerKey(b.logged)) {
    // One logger writes a call once. But two loggers that name no host look like one, so very strong evidence still counts.
    const isSigned = readReplyIdentifiers(a).signatures.some((signature) => looksIssued("signature", signature));
    return (
      shared === "sole_id" && isLoggedAsSent(a.logged) && !getHost(a.logged) && isSigned && samePosition && areWithin(QUEUE_MS)
    );
  }
  if (shared === "sending") return true;
  const bothAsSent = isLoggedAsSent(a.logged) && isLoggedAsSent(b.logged);
  const providerCount = [a, b].filter(({ logged }) => isSentToProvider(logged)).length;
  if (shared !== "place") return samePosition || (shared === "sole_id" && (!bothAsSent || providerCount === 1));
  // A client that fails over sends one body to two providers, and those are two calls.
  const isFailover = bothAsSent && providerCount === 2 && getHost(a.logged) !== getHost(b.logged);
  const areTwoTests = isStubbed(a) && isStubbed(b) && haveDifferentPrefixes(a, b);
  return !isFailover && !areTwoTests && areWithin(HOP_MS) && haveSameOutcome(a, b);
}
