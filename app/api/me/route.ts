import { route } from "@/lib/server/route";
import { describeCaller } from "@/lib/server/team/me";

export const GET = route(({ caller }) => describeCaller(caller));
