import { computeHash, type Hash } from "@/lib/base/hash";
import { asObject, type JsonObject } from "@/lib/base/json";
import type { LoggedRequest, LoggedResponse } from "./log";

/**
 * The keys that identify a request, so that a log can be uploaded twice, or again after it has grown, without duplicates.
 *
 * - The `openKey` is made from the request alone: its body, its start time and its session id. A retry in a log without times
 *   has the same three, so the second such request in a file gets the suffix `.1`, the third `.2`, and so on.
 * - The `key` is made from the body and the id of the response. Without such an id, the `key` is the `openKey`.
 * - Two calls can still have the same key, as when a test runs twice against a mock that always answers with the id `msg_1`.
 *   They are called twins. The first keeps the plain key, and each later twin gets a suffix that starts with `~`.
 *
 * Example: a request is uploaded before its reply has arrived, with key and openKey `AAA`. The next upload has the reply, so its
 * key is `BBB` and its openKey is still `AAA`, which finds the stored copy. A twin of that call would get `BBB~CCC`.
 *
 * Invariant: a record gets the same keys in every release, because databases hold them. Any change needs a migration like
 * `db/upgrade-request-keys.ts`. Equal keys only make two records candidates; `lib/import/deduplicate/is-duplicate.ts` decides.
 */

/**
 * The hash that stands for a request's parameters in its keys. It differs from the hash of the stored text in two ways.
 *
 * - It is the hash of the text as `JSON.stringify` would write it. Python writes `"temperature":1.0`, while an export and
 *   `upload --follow` write `"temperature":1`, and both must find one stored request. The prompt needs no such rule, because it
 *   is written out exactly as it is stored.
 * - The effort of a Bedrock Converse request is left out. Release 0.1.0 did not store it, so no migration can work out the key
 *   that its rows would have with it.
 *
 * Example: `{"top_p":1.0,"output_config":{"effort":"max"},"outputConfig":{"effort":"max"}}` is hashed as `{"top_p":1}`.
 */
export function hashParamsText(paramsText: string): Hash {
  const params: JsonObject = JSON.parse(paramsText);
  const hasConverseEffort = (asObject(params.outputConfig).effort ?? null) !== null;
  if (!hasConverseEffort) return computeHash(JSON.stringify(params));
  const { effort, ...otherConfig } = asObject(params.output_config);
  const output_config = Object.keys(otherConfig).length > 0 ? otherConfig : undefined;
  return computeHash(JSON.stringify({ ...params, outputConfig: undefined, output_config }));
}

/** The parts of a request that go into its keys. `params` comes from `hashParamsText`. */
export type KeyParts = Pick<LoggedRequest, "endpoint" | "params" | "system" | "tools" | "startedAt" | "sessionHint"> & {
  messages: { hash: Hash } | null;
};

function listBodyParts({ endpoint, params, system, tools, messages }: KeyParts): unknown[] {
  return [endpoint, params, system, tools, messages?.hash];
}

/** The key of a request whose response has an id. The body is hashed too, because mocks give every response the same id. */
export function makeAnsweredKey(request: KeyParts, responseId: string): Hash {
  return computeHash(JSON.stringify([...listBodyParts(request), responseId]));
}

/** A "sending" is a body with its start time and session id. A retry has the same sending if the log has no times. */
export function hashSending(request: KeyParts): Hash {
  return computeHash(JSON.stringify([...listBodyParts(request), request.startedAt, request.sessionHint]));
}

/** `repeat` is the number of earlier requests in the file with the same sending: ("AAA", 0) gives "AAA", and ("AAA", 2) "AAA.2". */
export function makeOpenKey(sending: Hash, repeat: number): Hash {
  return repeat === 0 ? sending : `${sending}.${repeat}`;
}

/** The reverse of `makeOpenKey`. */
export function splitOpenKey(openKey: Hash): { sending: Hash; repeat: number } {
  const [sending = openKey, repeat = 0] = openKey.split(".");
  return { sending, repeat: Number(repeat) };
}

/** Sorts after every character of a plain key, so all twins of a key are one range of a database index. */
export const TWIN_MARK = "~";

/** `difference` is whatever sets this twin apart, usually a hash of its answer. */
export function makeTwinKey(key: Hash, difference: string): Hash {
  return `${stripTwinSuffix(key)}${TWIN_MARK}${computeHash(key + difference)}`;
}

/** "BBB~CCC" gives "BBB", and so does "BBB". */
export function stripTwinSuffix(key: Hash): Hash {
  return key.split(TWIN_MARK)[0] ?? key;
}

type ResponseOutline = Pick<LoggedResponse, "body" | "partial"> | null;

function rankCompleteness(response: ResponseOutline): number {
  if (response === null) return 0;
  if (response.body === null) return 1;
  return response.partial ? 2 : 3;
}

/** Of two records of a call, the fuller is kept. From least to most: no response, a status alone, a partial body, a whole body. */
export function isFuller(response: ResponseOutline, than: ResponseOutline): boolean {
  return rankCompleteness(response) > rankCompleteness(than);
}
