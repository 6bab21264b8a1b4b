import { loadSamples } from "@/lib/server/imports/load-samples";
import { route } from "@/lib/server/route";

export const POST = route(async ({ caller, origin }) => Response.json(await loadSamples(caller, origin), { status: 201 }));
