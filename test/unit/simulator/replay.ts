import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS, detectPlatform } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";

/** Sends a log's requests to the simulator, and returns the log with its responses. A log without headers is taken to have every beta header. */
export function replay(records, api = new SimulatedApi(BUILT_IN_MODELS)) {
  const served = records.filter(({ response }) => response?.status !== 529);
  return served.map(({ timestamp, request, response: logged }) => {
    const { url = null, headers = {}, body } = request;
    const call = {
      body,
      betas: headers["anthropic-beta"]?.split(",") ?? Object.values(BETAS),
      version: headers["anthropic-version"],
      platform: detectPlatform(url, body.model),
      isConverse: url?.endsWith("/converse"),
      at: Date.parse(timestamp),
    };
    const { id = `msg_${timestamp}`, content = [{ type: "text", text: "Done." }] } = logged?.body ?? {};
    const script = { id: id.replace("msg_", ""), content, thinkingTokens: 100 };
    return {
      timestamp,
      request,
      response: url?.endsWith("count_tokens") ? api.countTokens(call) : api.respond(call, () => script),
    };
  });
}
