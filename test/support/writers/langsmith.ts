import type { Writer } from "./writer";

export const LANGSMITH_WRITERS: Writer[] = [];
