import type { z } from "zod";
import { capitalised, counted, excerpt, whole } from "@/lib/base/words";

/** Says in a sentence why an input was refused, since it is shown beside a form as it is. */

type Issue = z.core.$ZodIssue;

/** Fields whose key is not what people call them. */
const NAMES = new Map([
  ["q", "search text"],
  ["url", "address"],
  ["email", "e-mail address"],
  ["from", "first day"],
  ["to", "last day"],
  ["next", "page to return to"],
  ["brokenThreshold", "number of broken sessions"],
  ["windowHours", "window in hours"],
]);

const TYPES = new Map([
  ["string", "text"],
  ["number", "a number"],
  ["int", "a whole number"],
  ["boolean", "true or false"],
  ["array", "a list"],
  ["object", "a JSON object"],
]);

/** "the page size", or for the first of `tags`, "tag 1". */
function nameOf(path: PropertyKey[]): string {
  const key = path.findLast((step) => typeof step === "string") ?? "input";
  const name = NAMES.get(key) ?? excerpt(key, 40).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const last = path.at(-1);
  return typeof last === "number" ? `${name.replace(/s$/, "")} ${last + 1}` : `the ${name}`;
}

function bound(side: "at least" | "at most", limit: number, origin: string): string {
  if (origin === "string") return `must have ${side} ${counted(limit, "character")}`;
  return origin === "array" ? `must number ${side} ${whole(limit)}` : `must be ${side} ${whole(limit)}`;
}

function demandOf(issue: Issue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "must be given" : `must be ${TYPES.get(issue.expected) ?? "of another type"}`;
    case "too_big":
      return issue.inclusive === false ? `must be under ${issue.maximum}` : bound("at most", Number(issue.maximum), issue.origin);
    case "too_small":
      if (issue.inclusive === false) return `must be over ${issue.minimum}`;
      return issue.minimum === 1 && issue.origin !== "number"
        ? "must not be empty"
        : bound("at least", Number(issue.minimum), issue.origin);
    case "invalid_value":
      return `must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(issue.values.map(String))}`;
    case "invalid_format":
      return issue.format === "date" ? "must be a date, such as 2027-01-31" : "must have another form";
    case "unrecognized_keys":
      return `cannot have ${excerpt(issue.keys.map((key) => `“${key}”`).join(", "), 100)}`;
    default:
      return "cannot be used as given";
  }
}

/** A schema's own message is either a sentence, or in lower case what follows the field's name. Without one it is empty. */
export function describeIssue(issue: Issue): string {
  const words = issue.message.replace(/\.$/, "") || demandOf(issue);
  return /^[a-z]/.test(words) ? `${capitalised(nameOf(issue.path))} ${words}.` : `${words}.`;
}
