import { route } from "@/lib/server/route";
import { getTraceIntake } from "@/lib/server/traces/intake";

export const GET = route(async ({ caller }) => getTraceIntake(caller));
