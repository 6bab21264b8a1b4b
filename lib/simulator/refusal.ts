import type { JsonObject } from "@/lib/base/json";

export interface ApiResponse {
  status: number;
  body: JsonObject;
}

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
};

/**
 * Thrown wherever the API would answer with an error. `code` becomes `details.error_code`, which clients use to tell errors
 * apart.
 */
export class SimulatedApiError extends Error {
  readonly response: ApiResponse;

  constructor(message: string, { status = 400, code }: { status?: number; code?: string } = {}) {
    super(message);
    const error = { type: ERROR_TYPES[status] ?? "api_error", message, ...(code && { details: { error_code: code } }) };
    this.response = { status, body: { type: "error", error } };
  }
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
