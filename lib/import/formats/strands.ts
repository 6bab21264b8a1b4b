import type { SpanFormat } from "./format";

export const strands: SpanFormat = {
  id: "strands",
  name: "Strands spans",
  cannotProve: [],
  recognises: () => false,
  modelKeys: [],
  read: () => null,
};
