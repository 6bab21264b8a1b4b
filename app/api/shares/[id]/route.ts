import { route } from "@/lib/server/route";
import { revokeShare } from "@/lib/server/shares/revoke-share";

export const DELETE = route<{ id: string }>(({ caller, params }) => revokeShare(caller, params.id));
