import { cancelImport, getProgress } from "@/lib/server/imports/progress";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ caller, params }) => getProgress(caller, params.id));

export const DELETE = route<{ id: string }>(({ caller, params, origin }) => cancelImport(caller, params.id, origin));
