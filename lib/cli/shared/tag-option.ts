import { InvalidArgumentError, Option } from "commander";
import { findTagFault, MAX_TAGS, TOO_MANY_TAGS } from "@/lib/log/tags";

/** Validates a tag as the server would. Otherwise `record` could run for hours while the server refuses every upload. */
function addTag(text: string, earlier: string[] = []): string[] {
  const tags = [...new Set([...earlier, text.trim()])];
  const fault = tags.length > MAX_TAGS ? TOO_MANY_TAGS : findTagFault(text.trim());
  if (fault) throw new InvalidArgumentError(fault);
  return tags;
}

export function createTagOption(): Option {
  return new Option("--tag <tag>", "tag the sessions on the dashboard; can be repeated").argParser(addTag);
}
