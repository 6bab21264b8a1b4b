import { CHAT_SHAPE_WRITERS } from "./chat-shape";
import { LANGFUSE_WRITERS } from "./langfuse";
import { LANGSMITH_WRITERS } from "./langsmith";
import { LITELLM_SPANS_WRITERS } from "./litellm-spans";
import { LOGFIRE_WRITERS } from "./logfire";
import { OPENINFERENCE_WRITERS } from "./openinference";
import { OPENLLMETRY_WRITERS } from "./openllmetry";
import { PYDANTIC_AI_WRITERS } from "./pydantic-ai";
import { STRANDS_WRITERS } from "./strands";

/** Each of these is under the contract test, and under the property that no broken run becomes healthy. */
export const WRITERS = [
  ...CHAT_SHAPE_WRITERS,
  ...LANGFUSE_WRITERS,
  ...LANGSMITH_WRITERS,
  ...LITELLM_SPANS_WRITERS,
  ...LOGFIRE_WRITERS,
  ...OPENINFERENCE_WRITERS,
  ...OPENLLMETRY_WRITERS,
  ...PYDANTIC_AI_WRITERS,
  ...STRANDS_WRITERS,
];
