import type { JsonObject } from "@/lib/base/json";

/** The first API version without sampling parameters. It refuses them on every model, even at their defaults. */
export const VERSION_WITHOUT_SAMPLING = "2026-10-21";

/**
 * Whether this API version refuses sampling parameters. Pass the `anthropic-version` header, or the `anthropic_version` of a
 * cloud platform's body, such as "vertex-2023-10-16".
 */
export function isSamplingRemoved(apiVersion: string | null | undefined): boolean {
  const date = /\d{4}-\d\d-\d\d/.exec(apiVersion ?? "")?.[0];
  return date !== undefined && date >= VERSION_WITHOUT_SAMPLING;
}

/** The names of the sampling parameters that a request sends. */
export function listSamplingParams(params: JsonObject): string[] {
  return ["temperature", "top_p", "top_k"].filter((name) => typeof params[name] === "number");
}

/**
 * The sampling parameters whose value is not the default of 1. On earlier API versions, a model that refuses sampling still
 * accepts the default. `top_k` has no default, so it is always listed.
 */
export function listNonDefaultSamplingParams(params: JsonObject): string[] {
  return listSamplingParams(params).filter((name) => name === "top_k" || params[name] !== 1);
}
