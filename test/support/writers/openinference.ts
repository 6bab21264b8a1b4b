import type { Writer } from "./writer";

export const OPENINFERENCE_WRITERS: Writer[] = [];
