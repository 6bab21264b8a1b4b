import { readJson } from "@/lib/server/input";
import { route } from "@/lib/server/route";
import { removeMember, setRole } from "@/lib/server/team/members";

export const PATCH = route<{ id: string }>(async ({ request, caller, params }) =>
  setRole(caller, params.id, await readJson(request)),
);

export const DELETE = route<{ id: string }>(({ caller, params }) => removeMember(caller, params.id));
