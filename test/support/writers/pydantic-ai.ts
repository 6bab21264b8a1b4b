import type { Writer } from "./writer";

export const PYDANTIC_AI_WRITERS: Writer[] = [];
