import { sendTestAlert } from "@/lib/server/alerts/send-test";
import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";

export const POST = route(async ({ request, caller }) => sendTestAlert(caller, await readJson(request, {})));
