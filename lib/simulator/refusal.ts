import type { JsonObject } from "@/lib/base/json";

export interface ApiResponse {
  status: number;
  body: JsonObject;
}

/** The API's error message if a rule is broken, and otherwise a falsy value. */
export type Fault = string | false | undefined;

export const NOT_PERMITTED = "Extra inputs are not permitted";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
};

/**
 * Thrown wherever the API would answer with an error. `code` becomes `details.error_code`, which clients use to tell errors
 * apart. `unsupported` names the field that a thread cannot take.
 */
export class SimulatedApiError extends Error {
  readonly response: ApiResponse;

  constructor(
    message: string,
    { status = 400, code, unsupported }: { status?: number; code?: string; unsupported?: string } = {},
  ) {
    super(message);
    const details = { error_code: code, ...(unsupported && { unsupported: [unsupported] }) };
    const error = { type: ERROR_TYPES[status] ?? "api_error", message, ...(code && { details }) };
    this.response = { status, body: { type: "error", error } };
  }
}

export function throwFirstFault(faults: Fault[]): void {
  const fault = faults.find(Boolean);
  if (fault) throw new SimulatedApiError(fault);
}

/** Returns the body from `answer` as a 200, or the error response if `answer` throws a `SimulatedApiError`. */
export function catchApiError(answer: () => JsonObject): ApiResponse {
  try {
    return { status: 200, body: answer() };
  } catch (error) {
    if (error instanceof SimulatedApiError) return error.response;
    throw error;
  }
}
