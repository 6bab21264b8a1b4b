import { loadSamples } from "@/lib/server/imports/load-samples";
import { route } from "@/lib/server/route";
import { deleteSamples } from "@/lib/server/sessions/delete-sessions";

export const POST = route(async ({ caller, origin }) => Response.json(await loadSamples(caller, origin), { status: 201 }));

export const DELETE = route(({ caller }) => deleteSamples(caller));
