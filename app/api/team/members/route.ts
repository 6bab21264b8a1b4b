import { route } from "@/lib/server/route";
import { listMembers } from "@/lib/server/team/members";

export const GET = route(async ({ caller }) => ({ members: await listMembers(caller) }));
