import type { Writer } from "./writer";

export const STRANDS_WRITERS: Writer[] = [];
