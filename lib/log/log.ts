import type { Hash } from "@/lib/base/hash";
import type { ContentStore } from "./content-store";
import type { LogGap } from "./gaps";
import type { MessageList } from "./message-list";

/** Where a request stood in a file. `index` counts the file's requests from 0, in file order. */
export interface Place {
  file: string;
  index: number;
  line: number | null;
}

/** One sighting of a request in an import. A request that two files hold has two. */
export interface Placement extends Place {
  key: Hash;
  tags?: string[];
}

export interface LoggedResponse {
  status: number;
  /** Allow-listed, in lower case. */
  headers: Record<string, string>;
  /**
   * JSON text in the Messages API's shape. A stream is assembled into the message that it carried, with the final
   * `usage` and `input_transformations`. An error is kept as it came, as a JSON string where it was not JSON.
   */
  body: Hash | null;
  /** The stream ended early or on an error event, so the body holds only what arrived. */
  partial: boolean;
}

/** How a record falls short of the wire, beside its `unlogged` parts. They are stored, so add and never rename. */
export const CAVEATS = [
  /** It was in a framework's or tracer's own form, and is rebuilt from that. */
  "translated",
  /** `thinking` and `output_config` are not logged in full. */
  "settings",
  /** Its form has no place for signatures. */
  "signatures",
  /** The reply's blocks are not all logged, or not in their order. */
  "sketched_reply",
  /** The limits that cut a span: on the number of attributes, on the length of each, and the Anthropic SDK's own. */
  "attribute_limit",
  "length_limit",
  "content_limit",
  /** It was rebuilt from a transcript, and does not match its digest. */
  "unproven",
] as const;
export type Caveat = (typeof CAVEATS)[number];

/** One call to the API as the log has it, in the Messages API's shape and free of credentials. */
export interface LoggedRequest {
  /** The request's identity: the same in every file and import that holds it. */
  key: Hash;
  /** The key that it has while no reply is logged, by which a reply that arrives later finds it. */
  openKey: Hash;
  /** Where it was first seen. */
  place: Place;
  /** Other files of its import that hold it, where there are any. */
  alsoIn?: string[];
  /** In a store, the import that brought it. Files of two imports are two files, whatever their names. */
  importId?: string;
  /** The id of the format that it was read from. */
  format: string;
  endpoint: "messages" | "count_tokens" | "batch";
  /** Milliseconds since the epoch. */
  startedAt: number | null;
  /** The session id that the log gives it. */
  sessionHint: string | null;
  /** What the log asks its session to be tagged with. A store keeps tags on the session alone. */
  tags?: string[];
  /** Without query, user info and any key in its path. */
  url: string | null;
  /** As spelled in the body or, on Bedrock and Vertex, in the URL. */
  model: string | null;
  /** Allow-listed, in lower case. Null where the source logs no headers. */
  headers: Record<string, string> | null;
  /** From the header, `betas` and `anthropic_beta` together. Null where the log cannot show which were sent. */
  betas: string[] | null;
  /** The body, with null in place of the values of `system`, `tools` and `messages`, which keeps the key order. */
  params: Hash;
  /** The hash that stands for `params` in its keys, where `maskSettings` changed them. Earlier releases stored that text unmasked. */
  unmaskedParams?: Hash;
  system: Hash | null;
  tools: Hash | null;
  messages: MessageList | null;
  /** Parts that the logger is known to lose or cut, so that nothing may be concluded from them. */
  unlogged: ("system" | "tools" | "messages")[];
  caveats?: Caveat[];
  response: LoggedResponse | null;
}

export const hasCaveat = ({ caveats }: Pick<LoggedRequest, "caveats">, caveat: Caveat): boolean =>
  caveats?.includes(caveat) ?? false;

/** Null for a bare path too. */
export function hostOf({ url }: Pick<LoggedRequest, "url">): string | null {
  return /^[a-z][\w+.-]*:\/\/([^/]+)/i.exec(url ?? "")?.[1]?.toLowerCase() ?? null;
}

export type Standpoint = Pick<LoggedRequest, "url" | "format" | "caveats">;

/** Equal requests are both kept if they went to two hosts, as through a gateway, or if their writers leave out different things. */
export function areSeenApart(a: Standpoint, b: Standpoint): boolean {
  const [one, other] = [hostOf(a), hostOf(b)];
  return (one !== null && other !== null && one !== other) || (a.format !== b.format && `${a.caveats}` !== `${b.caveats}`);
}

/** The format of the lines that `prefixscope test` writes. */
export const SYNTHETIC_FORMAT = "synthetic";

/** The simulator's request ids start so, which shows in any other logger's record of such a run too. */
export const SYNTHETIC_REQUEST_ID = "req_synthetic_";

/** The simulator's replies end so. */
export const SYNTHETIC_TEXT_END = " – not from a model.";

/** A request, and whether it belongs to a run against the simulator. */
export interface MarkedRequest extends LoggedRequest {
  synthetic: boolean;
}

/** Distinct requests in order of arrival, and their content. */
export interface RequestsWithContent {
  content: ContentStore;
  requests: LoggedRequest[];
  /** For a part of a log: each request's rank in time in the whole. A request without a time is placed by its neighbours there. */
  startRanks?: Map<LoggedRequest, number>;
}

/** What the engine reads. */
export interface Log extends RequestsWithContent {
  /** The calls that it is known to lack. */
  gaps: LogGap[];
}

/** A record that was skipped, or a file that could not be read. */
export interface Problem {
  file: string;
  line: number | null;
  message: string;
}

/** What one file turned out to be. */
export interface SourceSummary {
  file: string;
  /** The format's id and its name for people; null where the file was not recognised. */
  format: string | null;
  formatName: string | null;
  requests: number;
  /** Records of other traffic, which are no problem. */
  passedOver: number;
  /** What this source cannot prove, as sentences that hold no text from the log. */
  cannotProve: string[];
}

export interface ImportedLog extends Log {
  placements: Placement[];
  problems: Problem[];
  sources: SourceSummary[];
}
