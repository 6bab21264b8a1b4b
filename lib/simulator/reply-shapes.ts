/**
 * The sequences of blocks that a simulated reply can have. Clients that store or convert replies tend to break on the rarer
 * ones.
 */

/** One block of a reply. "empty" is a thinking block with a signature but no text, and "call" is a tool call. */
export type ReplyPiece = "thinking" | "empty" | "redacted" | "text" | "call";

/**
 * The first three replies of a conversation, which together have every trait. Empty thinking is first, as clients lose it most
 * often.
 */
const OPENING: ReplyPiece[][] = [
  ["empty", "text", "call", "call"],
  ["thinking", "text", "thinking", "call"],
  ["redacted", "thinking", "call"],
];
const SHAPES: ReplyPiece[][] = [...OPENING, ["thinking", "call"], ["empty", "call"], ["thinking", "call", "empty", "call"]];

const isThinkingPiece = (piece: ReplyPiece | undefined): boolean => piece !== undefined && piece !== "text" && piece !== "call";

/** The features of a reply that a test run should exercise, under the names that its report uses. */
export const TRAITS = {
  "empty thinking": (shape) => shape.includes("empty"),
  "text before a tool call": (shape) => shape.includes("text") && shape.includes("call"),
  "parallel tool calls": (shape) => shape.indexOf("call") < shape.lastIndexOf("call"),
  "interleaved thinking": (shape) =>
    shape.some((piece, index) => index > 0 && isThinkingPiece(piece) && !isThinkingPiece(shape[index - 1])),
  "redacted thinking": (shape) => shape.includes("redacted"),
} satisfies Record<string, (shape: ReplyPiece[]) => boolean>;

/** What the request lets a reply contain. */
export interface AllowedPieces {
  thinking: boolean;
  calls: "none" | "one" | "several";
  /** The request asks for structured output, so the reply can have only one text block. */
  oneText: boolean;
}

/** Picks the shape of a conversation's reply number `turn`, counted from 0, and removes what the request does not allow. */
export function chooseShape(turn: number, random: () => number, { thinking, calls, oneText }: AllowedPieces): ReplyPiece[] {
  const drawn = OPENING[turn] ?? SHAPES[Math.floor(random() * SHAPES.length)] ?? [];
  const pieces = (calls === "several" ? drawn : drawn.slice(0, drawn.indexOf("call") + 1))
    .filter((piece) => (thinking || !isThinkingPiece(piece)) && !(oneText && piece === "text"))
    .map((piece) => (piece === "call" && calls === "none" ? "text" : piece));
  return pieces.filter((piece, index) => piece !== "text" || pieces[index - 1] !== "text");
}
