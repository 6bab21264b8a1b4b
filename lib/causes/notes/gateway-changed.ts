import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import { formatCount, formatList } from "@/lib/base/words";
import { defineCheck } from "../rule";

export default defineCheck<{ names: string[] }>({
  title: "A gateway changed calls on their way",
  checkName: "Gateway changes",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  detect({ exchange }) {
    const { names = [] } = diffGateway(exchange) ?? {};
    return names.length > 0 && { path: null, names };
  },
  say({ details }) {
    const names = formatList(new Set(details.flatMap((detail) => detail.names)));
    return `A gateway changed ${names} in ${formatCount(details.length, "call")}`;
  },
  effect: "Both sides of the gateway are logged, so each call counts once and is judged as the API received it.",
  fix: null,
});
