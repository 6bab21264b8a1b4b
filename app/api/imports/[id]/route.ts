import { getImport } from "@/lib/server/imports/get-import";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ caller, params, origin }) => getImport(caller, params.id, origin));
