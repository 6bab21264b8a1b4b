import { firstRespelled } from "@/lib/analysis/diff/parent-diff";
import { at, defineCheck } from "../rule";

export default defineCheck({
  title: "An image or document URL changed",
  checkName: "Media URLs",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect: ({ link }) => link && at(firstRespelled(link, "mediaUrls")),
  effect: "The API compares the bytes behind it, which a log cannot show.",
  fix: { advice: "If the bytes behind the URL can change, send base64 or a file_id." },
});
