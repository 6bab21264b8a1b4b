import { route } from "@/lib/server/route";
import { withdrawInvitation } from "@/lib/server/team/invitations";

export const DELETE = route<{ id: string }>(({ caller, params }) => withdrawInvitation(caller, params.id));
