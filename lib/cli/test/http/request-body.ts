import { isObject, type JsonObject } from "@/lib/base/json";
import { SimulatedApiError } from "@/lib/simulator/refusal";
import { decodeBody } from "../../record/body-copy";
import type { LoopbackRequest } from "../../shared/loopback-server";

/** The real API's limit. It applies to a body as it is sent, and again once it is decompressed. */
const MAX_BODY_BYTES = 32 * 1024 * 1024;

/** Reads the whole body, and undoes its `Content-Encoding`. */
export async function readBodyBytes(request: LoopbackRequest): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  // The rest of a body that is too long is read and discarded, because many clients read no response before they have sent all.
  for await (const chunk of request) {
    length += chunk.length;
    if (length <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  const refuseEncoding = (): never => {
    throw new SimulatedApiError("The request body does not match its Content-Encoding, which must be gzip, deflate or br.");
  };
  const encoding = request.headers["content-encoding"];
  const bytes = length <= MAX_BODY_BYTES && decodeBody(Buffer.concat(chunks), encoding, MAX_BODY_BYTES, refuseEncoding);
  if (!bytes) throw new SimulatedApiError("The request is larger than 32 MB.", { status: 413 });
  return bytes;
}

/** Returns an empty object for anything but a JSON object, so that invalid JSON gets the same error as a wrong shape. */
export function parseBody(bytes: Buffer): JsonObject {
  try {
    const body: unknown = JSON.parse(String(bytes));
    return isObject(body) ? body : {};
  } catch {
    return {};
  }
}
