import { route } from "@/lib/server/route";
import { listShares } from "@/lib/server/shares/list-shares";

export const GET = route(async ({ caller }) => ({ shares: await listShares(caller) }));
