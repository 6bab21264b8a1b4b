import type { SpanFormat } from "./format";

export const openllmetry: SpanFormat = {
  id: "openllmetry",
  name: "OpenLLMetry spans",
  cannotProve: [],
  recognises: () => false,
  modelKeys: [],
  read: () => null,
};
