import { getImportReport } from "@/lib/server/imports/import-result";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ query, caller, params }) => {
  const blocks = query.get("blocks");
  return getImportReport(caller, params.id, { blocks: blocks === "1" || blocks === "true" });
});
