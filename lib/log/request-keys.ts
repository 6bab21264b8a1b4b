import { type Hash, hashOf } from "@/lib/base/hash";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";

/**
 * A request's identity. Stored data and exports depend on these keys, so their recipe must not change.
 *
 * A store takes an arriving request for one that it has if their keys are equal, or if one of the two has no response
 * and its key is the other's `openKey`. The fuller response and its key stay.
 *
 * Equal requests that got different answers are twins: two calls, as when a test runs twice without ids or times, or
 * against a mock with one id. The first that a store gets has the plain key, and each other one a twin's key.
 */

type Sent = Pick<LoggedRequest, "endpoint" | "params" | "system" | "tools" | "messages" | "startedAt" | "sessionHint">;

function bodyOf({ endpoint, params, system, tools, messages }: Sent): unknown[] {
  return [endpoint, params, system, tools, messages?.hash];
}

/** The body counts too, because mocks answer every request with the same id. */
export function keyById(request: Sent, responseId: string): Hash {
  return hashOf(JSON.stringify([...bodyOf(request), responseId]));
}

/** Equal for a request and its retries in the same instant, or in a log without times. */
export function sendingOf(request: Sent): Hash {
  return hashOf(JSON.stringify([...bodyOf(request), request.startedAt, request.sessionHint]));
}

/** `repeat` counts the equal sendings before this one in its file. */
export function openKeyOf(sending: Hash, repeat: number): Hash {
  return repeat === 0 ? sending : `${sending}.${repeat}`;
}

export function repeatOf(openKey: Hash): number {
  return Number(openKey.split(".")[1] ?? 0);
}

/** It sorts after every character of a key, so a key's twins are one range of an index. */
export const TWIN_MARK = "~";

/** `outcome` is a digest of the answer that sets it apart. */
export function twinKeyOf(key: Hash, outcome: Hash): Hash {
  return `${plainKeyOf(key)}${TWIN_MARK}${hashOf(key + outcome)}`;
}

export function plainKeyOf(key: Hash): Hash {
  return key.split(TWIN_MARK)[0] ?? key;
}

type Fullness = Pick<LoggedResponse, "body" | "partial"> | null;

function fullness(response: Fullness): number {
  if (response === null) return 0;
  if (response.body === null) return 1;
  return response.partial ? 2 : 3;
}

export function isFuller(response: Fullness, than: Fullness): boolean {
  return fullness(response) > fullness(than);
}
