import type { Writer } from "./writer";

export const CHAT_SHAPE_WRITERS: Writer[] = [];
