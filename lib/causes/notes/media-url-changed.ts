import { findRespelledPath } from "@/lib/analysis/diff/parent-diff";
import { defineCheck, hitAt } from "../rule";

export default defineCheck({
  title: "An image or document URL changed",
  checkName: "Media URLs",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect: ({ link }) => link && hitAt(findRespelledPath(link, "mediaUrls")),
  effect: "The API compares the bytes that the URL points to, which a log cannot show.",
  fix: { advice: "If the bytes behind the URL can change, send base64 or a file_id." },
});
