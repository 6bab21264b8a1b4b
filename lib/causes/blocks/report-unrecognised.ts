import type { Details } from "@/lib/analysis/blame/findings";
import { toExcerpt } from "@/lib/base/words";
import { defineCause } from "../rule";

export default defineCause<Details["report_unrecognised"]>({
  title: "The API reported something that this version does not know",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  blocksLostBy: "api",
  retestNeeds: [],
  recipes: {},
  say: ({ detail: { wording } }) =>
    wording === null ? null : `The API reported something that this version does not know: ${toExcerpt(wording, 160)}`,
  fix: null,
});
