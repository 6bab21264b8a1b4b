import { readMetrics } from "@/lib/server/alerts/metrics";
import { route } from "@/lib/server/route";

export const GET = route(
  async ({ request, caller }) =>
    new Response(await readMetrics(caller, request.headers), {
      headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
    }),
);
