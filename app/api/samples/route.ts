import { route } from "@/lib/server/route";
import { loadSamples } from "@/lib/server/samples/load-samples";

export const POST = route(async ({ caller, origin }) => Response.json(await loadSamples(caller, origin), { status: 201 }));
