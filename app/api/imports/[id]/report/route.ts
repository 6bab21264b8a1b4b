import { getImportReport } from "@/lib/server/imports/get-import";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ request, caller, params }) => {
  const blocks = new URL(request.url).searchParams.get("blocks");
  return getImportReport(caller, params.id, { blocks: blocks === "1" || blocks === "true" });
});
