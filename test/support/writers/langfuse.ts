import type { Writer } from "./writer";

export const LANGFUSE_WRITERS: Writer[] = [];
