import { getImport } from "@/lib/server/imports/import-result";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ caller, params, origin }) => getImport(caller, params.id, origin));
