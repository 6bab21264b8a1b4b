import { computeHash } from "@/lib/base/hash";
import { getOrCreate, groupBy } from "@/lib/base/maps";
import type { PredictedBreak } from "@/lib/engine";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest } from "@/lib/log/log";
import { listMessageHashes } from "@/lib/log/message-list";

/** Decides which requests `confirm` sends: one example of each edit, no request twice, and no more than the limit. */

type ExpectedRefusal = NonNullable<PredictedBreak["refusal"]>;

/** A token count that is ready to be sent. */
export interface CountRequest {
  logged: LoggedRequest;
  turn: number;
  isSynthetic: boolean;
  refusal: ExpectedRefusal;
  headers: { "anthropic-version": string; "anthropic-beta": string };
  body: Buffer;
}

/** The same edit in one or more conversations. It has either a request, or a sentence that says why it has none. */
export type PlannedEdit = { example: PredictedBreak; conversations: number } & ({ request: CountRequest } | { whyNot: string });

export interface Plan {
  edits: PlannedEdit[];
  requests: CountRequest[];
}

export interface PlanSettings {
  limit: number;
  /** The simulator listens only on loopback, so no other upstream can know its signatures. */
  isUpstreamLocal: boolean;
}

const DEFAULT_VERSION = "2023-06-01";
/** A log can have any text in place of a header's value. */
const HEADER_WORD = /^[\w.-]{1,100}$/;

const SYNTHETIC = "The simulator answered this conversation, so the API never signed its thinking. Log a run against the API.";

/** `messages.4.content.0` and `messages.9.content.2` are the same place, for an edit that follows a growing history. */
function getEditKey({ cause, kind, path, model, isSynthetic, isPrediction }: PredictedBreak): string {
  return JSON.stringify([cause, kind, path?.replace(/\.\d+/g, ""), model, isSynthetic, isPrediction]);
}

/** Lower is better: the answer then says the most about this one edit. */
function rankExample({ refusal, sharedWith }: PredictedBreak): number {
  if (!refusal) return 4;
  return (sharedWith.length > 0 ? 2 : 0) + (refusal.unknownErrorPaths.length > 0 ? 1 : 0);
}

/** The prompt goes out as the text that was logged. Parsing it would reorder keys and round large numbers, which is an edit. */
function buildBody(content: ContentStore, { system, tools, messages }: LoggedRequest, { settings }: ExpectedRefusal): Buffer {
  const members = new Map(Object.entries(settings).map(([field, value]) => [field, JSON.stringify(value)]));
  if (system) members.set("system", content.text(system));
  if (tools) members.set("tools", content.text(tools));
  const messageTexts = listMessageHashes(messages).map((hash) => content.text(hash));
  members.set("messages", `[${messageTexts.join(",")}]`);
  return Buffer.from(`{${[...members].map(([field, text]) => `"${field}":${text}`).join(",")}}`);
}

function buildRequest(
  content: ContentStore,
  { logged, turn, isSynthetic }: PredictedBreak,
  refusal: ExpectedRefusal,
): CountRequest {
  const version = logged.headers?.["anthropic-version"] ?? "";
  const headers = {
    "anthropic-version": /^\d{4}-\d\d-\d\d$/.test(version) ? version : DEFAULT_VERSION,
    "anthropic-beta": refusal.betas.filter((name) => HEADER_WORD.test(name)).join(","),
  };
  return { logged, turn, isSynthetic, refusal, headers, body: buildBody(content, logged, refusal) };
}

/** The edits that most conversations have come first, so the limit cuts off the rarest. */
export function planRequests(breaks: PredictedBreak[], content: ContentStore, { limit, isUpstreamLocal }: PlanSettings): Plan {
  const requests = new Map<string, CountRequest>();

  function planExample(example: PredictedBreak): { request: CountRequest } | { whyNot: string } {
    if (!example.refusal) return { whyNot: example.obstacle ?? "" };
    if (example.isSynthetic && !isUpstreamLocal) return { whyNot: SYNTHETIC };
    const request = buildRequest(content, example, example.refusal);
    const key = JSON.stringify([computeHash(request.body), request.headers, request.refusal.path]);
    if (!requests.has(key) && requests.size >= limit)
      return { whyNot: `It would need more requests than --limit ${limit} allows.` };
    return { request: getOrCreate(requests, key, () => request) };
  }

  const groups = [...groupBy(breaks, getEditKey).values()].sort((a, b) => b.length - a.length);
  const edits = groups.map((group): PlannedEdit => {
    const example = group.reduce((best, other) => (rankExample(other) < rankExample(best) ? other : best));
    const conversations = new Set(group.map(({ conversation }) => conversation)).size;
    return { example, conversations, ...planExample(example) };
  });
  return { edits, requests: [...requests.values()] };
}
