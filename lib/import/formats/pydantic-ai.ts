import type { SpanFormat } from "./format";

export const pydanticAi: SpanFormat = {
  id: "pydantic-ai",
  name: "pydantic-ai spans",
  cannotProve: [],
  recognises: () => false,
  modelKeys: [],
  read: () => null,
};
