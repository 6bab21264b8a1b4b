import { getProgress } from "@/lib/server/imports/progress";
import { route } from "@/lib/server/route";

export const GET = route<{ id: string }>(({ caller, params }) => getProgress(caller, params.id));
