/** The forms that a reply takes. Clients that store or convert replies go wrong on the rarer ones. */

export type Piece = "thinking" | "empty" | "redacted" | "text" | "call";

/** A conversation starts with these, so that three turns meet every trait. The commonest fault, a dropped empty block, is first. */
const OPENING: Piece[][] = [
  ["empty", "text", "call", "call"],
  ["thinking", "text", "thinking", "call"],
  ["redacted", "thinking", "call"],
];
const SHAPES: Piece[][] = [...OPENING, ["thinking", "call"], ["empty", "call"], ["thinking", "call", "empty", "call"]];

const thinks = (piece: Piece | undefined): boolean => piece !== undefined && piece !== "text" && piece !== "call";

export const TRAITS = {
  "empty thinking": (shape) => shape.includes("empty"),
  "text before a tool call": (shape) => shape.includes("text") && shape.includes("call"),
  "parallel tool calls": (shape) => shape.indexOf("call") < shape.lastIndexOf("call"),
  "interleaved thinking": (shape) => shape.some((piece, at) => at > 0 && thinks(piece) && !thinks(shape[at - 1])),
  "redacted thinking": (shape) => shape.includes("redacted"),
} satisfies Record<string, (shape: Piece[]) => boolean>;

export interface Allowed {
  thinking: boolean;
  calls: "none" | "one" | "several";
  /** The reply is one JSON value, which no other text may join. */
  oneText: boolean;
}

export function shapeOf(turn: number, random: () => number, { thinking, calls, oneText }: Allowed): Piece[] {
  const drawn = OPENING[turn] ?? SHAPES[Math.floor(random() * SHAPES.length)] ?? [];
  const pieces = (calls === "several" ? drawn : drawn.slice(0, drawn.indexOf("call") + 1))
    .filter((piece) => (thinking || !thinks(piece)) && !(oneText && piece === "text"))
    .map((piece) => (piece === "call" && calls === "none" ? "text" : piece));
  return pieces.filter((piece, at) => piece !== "text" || pieces[at - 1] !== "text");
}
