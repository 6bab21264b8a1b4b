import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { createToken, listTokens } from "@/lib/server/team/api-tokens";

export const GET = route(async ({ caller }) => ({ tokens: await listTokens(caller) }));

export const POST = route(async ({ request, caller }) =>
  Response.json(await createToken(caller, await readJson(request)), { status: 201 }),
);
