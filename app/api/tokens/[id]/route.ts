import { route } from "@/lib/server/route";
import { revokeToken } from "@/lib/server/team/api-tokens";

export const DELETE = route<{ id: string }>(({ caller, params }) => revokeToken(caller, params.id));
