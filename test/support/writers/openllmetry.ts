import type { Writer } from "./writer";

export const OPENLLMETRY_WRITERS: Writer[] = [];
