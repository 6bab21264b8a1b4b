import { InvalidArgumentError, Option } from "commander";
import { MAX_TAGS, TOO_MANY_TAGS, tagFault } from "@/lib/log/tags";

/** A tag that the server would refuse is refused here, before a recorder runs on and loses every call to it. */
function addTag(text: string, earlier: string[] = []): string[] {
  const tags = [...new Set([...earlier, text.trim()])];
  const fault = tags.length > MAX_TAGS ? TOO_MANY_TAGS : tagFault(text.trim());
  if (fault) throw new InvalidArgumentError(fault);
  return tags;
}

export function tagOption(): Option {
  return new Option("--tag <tag>", "tag the sessions on the dashboard; can be repeated").argParser(addTag);
}
