import { toSafeJson } from "../shared/terminal";

const ITEMS_PER_PIECE = 100;

/**
 * Yields the text of `JSON.stringify(value)` in pieces, made safe for a terminal. `value` must be plain data, without `toJSON`.
 */
export function* streamJson(value: unknown): Generator<string> {
  if (Array.isArray(value)) {
    yield "[";
    for (let start = 0; start < value.length; start += ITEMS_PER_PIECE) {
      const items = JSON.stringify(value.slice(start, start + ITEMS_PER_PIECE)).slice(1, -1);
      yield toSafeJson(start > 0 ? `,${items}` : items);
    }
    yield "]";
  } else if (typeof value === "object" && value !== null) {
    yield "{";
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    for (const [index, [key, member]] of fields.entries()) {
      yield toSafeJson(`${index > 0 ? "," : ""}${JSON.stringify(key)}:`);
      yield* streamJson(member);
    }
    yield "}";
  } else yield toSafeJson(JSON.stringify(value));
}
