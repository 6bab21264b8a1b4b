import { readAlerts, removeWebhook, saveWebhook } from "@/lib/server/alerts/settings";
import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";

export const GET = route(({ caller }) => readAlerts(caller));

export const PUT = route(async ({ request, caller, origin }) => saveWebhook(caller, await readJson(request), origin));

export const DELETE = route(({ caller }) => removeWebhook(caller));
