import type { Writer } from "./writer";

export const LOGFIRE_WRITERS: Writer[] = [];
