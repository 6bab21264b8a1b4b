import { getFilterChoices } from "@/lib/server/overview/filter-choices";
import { route } from "@/lib/server/route";

export const GET = route(({ caller }) => getFilterChoices(caller));
