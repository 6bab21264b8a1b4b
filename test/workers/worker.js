import { capture } from "./capture.js";

/** One wrapper at module scope serves all requests. The query names the call, and says how its request ends. */

const { fetch: logged, flush } = capture({ url: "http://dashboard.test" });

export default {
  async fetch(request, _, context) {
    const query = new URL(request.url).searchParams;
    const body = JSON.stringify({ model: "claude-fable-5-1", messages: [{ role: "user", content: query.get("name") }] });
    const reply = await logged("http://api.test/v1/messages", { method: "POST", body });
    if (query.has("abandon")) return Response.json(null);
    await reply.text();
    if (query.has("flush")) return Response.json(await flush());
    if (query.has("linger")) await new Promise((resolve) => setTimeout(resolve, 400));
    else context.waitUntil(flush());
    return Response.json(null);
  },
};
