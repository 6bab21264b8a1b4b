import { defineCause } from "../rule";

export default defineCause<null>({
  title: "The API's report contradicts the verdict",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  blocksLostBy: "api",
  retestNeeds: [],
  recipes: {},
  effect: "We predicted a failure that the API did not report. Something downstream may have changed the request.",
  fix: null,
});
