import { isUtf8 } from "node:buffer";

/**
 * Finds where a batch of OTLP's protobuf begins and ends in a file.
 *
 * Problem: protobuf has no magic number, and a request body begins with 0x0A, as does a text log whose first line is blank. So a
 * batch is recognised by its first nested fields, whose lengths must fit in one another and lead to the control character 0x12:
 *
 *   0A len            a resource's spans. Bodies that were joined with `cat` are simply more of these
 *     0A len          the resource
 *       0A len        its first attribute
 *         0A len key  12 …
 *
 * The collector's file exporter, with `format: proto`, writes the length of each body before it, as four big-endian bytes.
 */

const FIRST_FIELD = 0x0a;
const SECOND_FIELD = 0x12;
const PREFIX_BYTES = 4;
const MAX_VARINT_BYTES = 5;
const MAX_KEY_BYTES = 255;

/** The offsets of a batch, or of a field's value. `end` can lie beyond the bytes at hand. */
export interface ByteRange {
  start: number;
  end: number;
}

/** "incomplete" means that the bytes end before they show which. */
type FrameSearch = ByteRange | "none" | "incomplete";

/** Reads the tag and length of the field at `at`, which must end by `limit`. */
function readField(bytes: Uint8Array, at: number, tag: number, limit: number): FrameSearch {
  if (at >= bytes.length) return "incomplete";
  if (bytes[at] !== tag) return "none";
  let length = 0;
  for (let count = 0; count < MAX_VARINT_BYTES; count++) {
    const byte = bytes[at + 1 + count];
    if (byte === undefined) return "incomplete";
    length += (byte & 0x7f) * 128 ** count;
    const start = at + 2 + count;
    if (byte < 0x80) return start + length <= limit ? { start, end: start + length } : "none";
  }
  return "none";
}

/** Finds the field that shows a resource's spans for what they are: the first attribute's value, or else the first scope. */
function findTellingField(bytes: Uint8Array, group: ByteRange): FrameSearch {
  const resource = readField(bytes, group.start, FIRST_FIELD, group.end);
  if (resource === "incomplete") return resource;
  if (resource === "none") return readField(bytes, group.start, SECOND_FIELD, group.end);
  // 0x10 is the count of dropped attributes, which some exporters write even for a resource without any.
  if (resource.end === resource.start || (resource.end === resource.start + 2 && bytes[resource.start] === 0x10))
    return readField(bytes, resource.end, SECOND_FIELD, group.end);
  const attribute = readField(bytes, resource.start, FIRST_FIELD, resource.end);
  if (typeof attribute === "string") return attribute;
  const key = readField(bytes, attribute.start, FIRST_FIELD, Math.min(attribute.end, attribute.start + MAX_KEY_BYTES));
  return typeof key === "string" ? key : readField(bytes, key.end, SECOND_FIELD, attribute.end);
}

/** Returns the export request that begins at `at`, without the collector's length prefix if it has one. */
export function findFrame(bytes: Uint8Array, at: number): FrameSearch {
  const hasPrefix = bytes[at] !== FIRST_FIELD;
  if ((bytes[at] ?? 0) > FIRST_FIELD) return "none";
  const start = hasPrefix ? at + PREFIX_BYTES : at;
  if (start >= bytes.length) return "incomplete";
  if (bytes[start] !== FIRST_FIELD) return "none";
  const prefixedEnd = hasPrefix ? start + new DataView(bytes.buffer, bytes.byteOffset).getUint32(at) : null;
  const group = readField(bytes, start, FIRST_FIELD, prefixedEnd ?? Infinity);
  if (typeof group === "string") return group;
  const telling = findTellingField(bytes, group);
  return typeof telling === "string" ? telling : { start, end: prefixedEnd ?? group.end };
}

/** Whether a file that begins with these bytes is OTLP's protobuf. One that is cut off within its first fields counts, unless it is text. */
export function isOtlpProtobuf(head: Uint8Array): boolean {
  const frame = findFrame(head, 0);
  if (frame !== "incomplete") return frame !== "none";
  return !isUtf8(head) || head.some((byte) => byte < 0x09 || byte === SECOND_FIELD);
}
