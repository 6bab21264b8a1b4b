import type { SpanFormat } from "./format";

export const litellmSpans: SpanFormat = {
  id: "litellm-spans",
  name: "LiteLLM spans",
  cannotProve: [],
  recognises: () => false,
  modelKeys: [],
  read: () => null,
};
