import { defineCause } from "../rule";

export default defineCause<null>({
  title: "The API's report contradicts our prediction",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  blocksLostBy: "api",
  retestNeeds: [],
  recipes: {},
  effect:
    "We predicted a failure that the API did not report. Something downstream, such as a gateway, may have changed the request.",
  fix: null,
});
