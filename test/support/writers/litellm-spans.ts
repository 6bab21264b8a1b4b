import type { Writer } from "./writer";

export const LITELLM_SPANS_WRITERS: Writer[] = [];
