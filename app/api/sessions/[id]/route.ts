import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { deleteSession } from "@/lib/server/sessions/delete-session";
import { getSession } from "@/lib/server/sessions/get-session";
import { updateSession } from "@/lib/server/sessions/update-session";

export const GET = route<{ id: string }>(({ query, caller, params }) =>
  getSession(caller, params.id, query.get("target") || undefined),
);

export const PATCH = route<{ id: string }>(async ({ request, caller, params }) =>
  updateSession(caller, params.id, await readJson(request)),
);

export const DELETE = route<{ id: string }>(({ caller, params }) => deleteSession(caller, params.id));
