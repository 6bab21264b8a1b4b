import { firstRespelled } from "@/lib/analysis/diff/parent-diff";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "An image or document URL changed",
  severity: "note",
  detect({ link }) {
    const path = link && firstRespelled(link, "mediaUrls");
    return path && { path };
  },
  effect: "The API compares the bytes behind it, which a log cannot show.",
  fix: { advice: "If the bytes behind the URL can change, send base64 or a file_id." },
});
