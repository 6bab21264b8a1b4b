import { safeJson } from "../shared/terminal";

const ITEMS_A_PIECE = 100;

/** The text of `JSON.stringify`, made safe for a terminal, in pieces that each hold a few items of a list. It is for plain data. */
export function* jsonPieces(value: unknown): Generator<string> {
  if (Array.isArray(value)) {
    yield "[";
    for (let start = 0; start < value.length; start += ITEMS_A_PIECE) {
      const items = JSON.stringify(value.slice(start, start + ITEMS_A_PIECE)).slice(1, -1);
      yield safeJson(start > 0 ? `,${items}` : items);
    }
    yield "]";
  } else if (typeof value === "object" && value !== null) {
    yield "{";
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    for (const [index, [key, member]] of fields.entries()) {
      yield safeJson(`${index > 0 ? "," : ""}${JSON.stringify(key)}:`);
      yield* jsonPieces(member);
    }
    yield "}";
  } else yield safeJson(JSON.stringify(value));
}
