import { asString } from "@/lib/base/json";
import {
  isSamplingRemoved,
  listNonDefaultSamplingParams,
  listSamplingParams,
  VERSION_WITHOUT_SAMPLING,
} from "@/lib/model/sampling";
import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck<{ name: string; byVersion: boolean }>({
  title: "An unsupported sampling parameter was set",
  checkName: "Sampling parameters",
  severity: "lint",
  refusal: /temperature|top_p|top_k|sampling/i,
  detect({ exchange: { params, logged, error }, askedRules }, { refused }) {
    const sent = listSamplingParams(params);
    if (sent.length === 0) return null;
    // The error reveals the API version even if headers are not logged: only newer versions call these "Extra inputs".
    const unknownToApi = refused && /Extra inputs/i.test(error?.message ?? "");
    const byVersion =
      unknownToApi || isSamplingRemoved(asString(params.anthropic_version) ?? logged.headers?.["anthropic-version"]);
    const byModel = askedRules.refuses.includes("sampling") ? listNonDefaultSamplingParams(params) : [];
    const inError = refused ? sent.find((name) => error?.message.includes(name)) : undefined;
    const name = inError ?? (byVersion || refused ? sent : byModel)[0];
    return name && { path: name, name, byVersion };
  },
  say: ({ detail: { name, byVersion } }) =>
    `${name} is set, which ${byVersion ? `every model refuses from API version ${VERSION_WITHOUT_SAMPLING} on` : "the model refuses"}`,
  sayAccepted: ({ detail: { name, byVersion } }) =>
    `${name} is set ${byVersion ? `on API version ${VERSION_WITHOUT_SAMPLING} or later` : "on this model"}`,
  fix: ({ exchange, detail }) => ({
    advice: `Leave out temperature, top_p and top_k${detail.byVersion ? ", even at their default values" : ""}.`,
    steps: listSamplingParams(exchange.params).map((path) => ({ do: "remove", path })),
  }),
});
