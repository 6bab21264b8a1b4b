/** Screens may not import the engine. This part of it is plain text matching, and safe in a browser. */
export { explainApiError } from "@/lib/model/api-error";
