import type { SpanFormat } from "./format";

export const logfire: SpanFormat = {
  id: "logfire",
  name: "Logfire spans",
  cannotProve: [],
  recognises: () => false,
  modelKeys: [],
  read: () => null,
};
