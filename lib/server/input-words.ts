import type { z } from "zod";
import { capitalise, formatCount, formatInteger, toExcerpt } from "@/lib/base/words";

/** Turns Zod's validation issues into plain sentences, since a form shows the server's message unchanged. */

type Issue = z.core.$ZodIssue;

/** What people call the fields whose keys are not plain words. */
const FIELD_NAMES = new Map([
  ["q", "search text"],
  ["url", "address"],
  ["email", "e-mail address"],
  ["from", "first day"],
  ["to", "last day"],
  ["next", "page to return to"],
  ["brokenThreshold", "number of broken sessions"],
  ["windowHours", "window in hours"],
]);

const TYPE_NAMES = new Map([
  ["string", "text"],
  ["number", "a number"],
  ["int", "a whole number"],
  ["boolean", "true or false"],
  ["array", "a list"],
  ["object", "a JSON object"],
]);

/** `["pageSize"]` gives "the page size", and `["tags", 0]` gives "tag 1". */
function nameField(path: PropertyKey[]): string {
  const key = path.findLast((step) => typeof step === "string") ?? "input";
  const name = FIELD_NAMES.get(key) ?? toExcerpt(key, 40).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const last = path.at(-1);
  return typeof last === "number" ? `${name.replace(/s$/, "")} ${last + 1}` : `the ${name}`;
}

/** `origin` is the type of the value that was out of range, such as "string". */
function describeBound(side: "at least" | "at most", limit: number, origin: string): string {
  if (origin === "string") return `must have ${side} ${formatCount(limit, "character")}`;
  return origin === "array" ? `must number ${side} ${formatInteger(limit)}` : `must be ${side} ${formatInteger(limit)}`;
}

/** The part of the sentence that follows the field's name, such as "must be a list". */
function describeRequirement(issue: Issue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "must be given" : `must be ${TYPE_NAMES.get(issue.expected) ?? "of another type"}`;
    case "too_big":
      return issue.inclusive === false
        ? `must be under ${issue.maximum}`
        : describeBound("at most", Number(issue.maximum), issue.origin);
    case "too_small":
      if (issue.inclusive === false) return `must be over ${issue.minimum}`;
      return issue.minimum === 1 && issue.origin !== "number"
        ? "must not be empty"
        : describeBound("at least", Number(issue.minimum), issue.origin);
    case "invalid_value":
      return `must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(issue.values.map(String))}`;
    case "invalid_format":
      return issue.format === "date" ? "must be a date, such as 2027-01-31" : "is not in the expected format";
    case "unrecognized_keys":
      return `cannot have ${toExcerpt(issue.keys.map((key) => `“${key}”`).join(", "), 100)}`;
    default:
      return "cannot be used as given";
  }
}

/**
 * A schema can set a message of its own. If that starts with a capital it is a whole sentence ("Give a time."), and otherwise
 * it follows the field's name ("must be a model's id"). Without such a message, the whole sentence is built here.
 */
export function describeIssue(issue: Issue): string {
  const words = issue.message.replace(/\.$/, "") || describeRequirement(issue);
  return /^[a-z]/.test(words) ? `${capitalise(nameField(issue.path))} ${words}.` : `${words}.`;
}
