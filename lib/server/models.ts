import type { ModelTable } from "@/lib/model/models";

/** Next gives pages and routes their own copies of this module. With two tables, each would expire the other's results. */
const shared = globalThis as { prefixscopeModels?: ModelTable };

export function setServerModels(models: ModelTable): void {
  shared.prefixscopeModels = models;
}

/** The table that the launcher read at the start, in any bundle or worker thread. */
export function serverModels(): ModelTable {
  if (!shared.prefixscopeModels) throw new Error("The model table is not loaded. Start the server with `prefixscope serve`.");
  return shared.prefixscopeModels;
}
