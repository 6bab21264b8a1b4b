import type { Hash } from "@/lib/base/hash";
import type { ContentStore } from "./content-store";
import type { FormatId } from "./format-traits";
import type { LogGap } from "./gaps";
import type { MessageList } from "./message-list";

/** A request's position in a file. `index` counts the file's requests from 0, in file order. */
export interface Place {
  file: string;
  index: number;
  line: number | null;
}

/** One appearance of a request in an import. A request that is in two files has two placements with the same `key`. */
export interface Placement extends Place {
  key: Hash;
  tags?: string[];
}

export interface LoggedResponse {
  status: number;
  /** Only the headers on an allow-list, with names in lower case. */
  headers: Record<string, string>;
  /**
   * The hash of the body's JSON text, in the Messages API's shape. A stream is assembled into one message, with the final
   * `usage` and `input_transformations`. An error body is kept as it came, or as a JSON string if it was not JSON.
   */
  body: Hash | null;
  /** The stream ended early or on an error event, so the body holds only what arrived. */
  partial: boolean;
}

/**
 * The ways in which a logged request can differ from what was sent, besides missing whole parts (`unlogged`). These values are
 * stored, so add new ones and never rename.
 */
export const CAVEATS = [
  /** The log has the request in a framework's or tracer's own form, and the importer rebuilt the API request from that. */
  "translated",
  /** `thinking` and `output_config` are not logged in full. */
  "settings",
  /** The log format has no field for signatures. */
  "signatures",
  /** The reply's blocks are not all logged, or not in their order. */
  "sketched_reply",
  /**
   * A tracer truncated the span: by its limit on the number of attributes, its limit on their length, or the Anthropic SDK's
   * size limit.
   */
  "attribute_limit",
  "length_limit",
  "content_limit",
  /** The request was rebuilt from a Claude Code transcript, and does not match the digest that the transcript gives for it. */
  "unproven",
  /**
   * The record lacks a detail that thinking is signed for, such as the order of blocks or a field of a tool. A difference that it
   * shows is an edit, but a prefix that looks unchanged proves nothing.
   */
  "lossy",
  /** Of a `translated` request, only the messages are in the tracer's own form. `system` and `tools` are as they were sent. */
  "flattened",
  /** The request may continue a message thread, and the record has no `thread` field that would say which reply it follows. */
  "unnamed_thread",
  /** The logger leaves thinking out of this reply, and the reply's token count suggests that it had some. */
  "unlogged_thinking",
  /** The logger removes thinking from every message, so the record does not show whether any was sent back. */
  "thinking_removed",
] as const;
export type Caveat = (typeof CAVEATS)[number];

/** One call to the API as the log has it, in the Messages API's shape and free of credentials. */
export interface LoggedRequest {
  /** Identifies the request in every file and import that has it. `request-keys.ts` explains both keys. */
  key: Hash;
  /** The key that the request would have without a reply. A reply that is uploaded later finds its request by this key. */
  openKey: Hash;
  /** Where the request was first seen. */
  place: Place;
  /** The other files of the same import that also have the request. */
  alsoIn?: string[];
  /** Set on the server only. Files from two imports count as different files, even if their names are equal. */
  importId?: string;
  /** The format that the request was read from: a `FormatId`, or an unknown id from a newer release's export. */
  format: string;
  endpoint: "messages" | "count_tokens" | "batch";
  /** Milliseconds since the epoch. */
  startedAt: number | null;
  /** The session id in the log, such as a header's value or a span's attribute. */
  sessionHint: string | null;
  /** The tags that the log gives to the request's session. The server stores them on the session, not on the request. */
  tags?: string[];
  /** Without the query, the user name and password, or any API key in the path. */
  url: string | null;
  /** As spelled in the body or, on Bedrock and Vertex, in the URL. */
  model: string | null;
  /** Only the headers on an allow-list, with names in lower case. Null if the log has no headers. */
  headers: Record<string, string> | null;
  /** From the header, `betas` and `anthropic_beta` together. Null where the log cannot show which were sent. */
  betas: string[] | null;
  /** The hash of the body with `system`, `tools` and `messages` set to null. Their keys stay, so that the key order survives. */
  params: Hash;
  system: Hash | null;
  tools: Hash | null;
  messages: MessageList | null;
  /** The parts that the logger is known to omit or truncate. The analysis concludes nothing from them. */
  unlogged: ("system" | "tools" | "messages")[];
  caveats?: Caveat[];
  response: LoggedResponse | null;
}

export const hasCaveat = ({ caveats }: Pick<LoggedRequest, "caveats">, caveat: Caveat): boolean =>
  caveats?.includes(caveat) ?? false;

/** The `user-agent` that a request gets from a Python program's spans, which have no headers. Advice and recipes go by it. */
export const PYTHON_SPANS_USER_AGENT = "opentelemetry/python";

/** The URL's host in lower case. Null if there is no URL, or only a path. */
export function getHost({ url }: Pick<LoggedRequest, "url">): string | null {
  return /^[a-z][\w+.-]*:\/\/([^/]+)/i.exec(url ?? "")?.[1]?.toLowerCase() ?? null;
}

/** The fields that show where on its way to the API a request was logged. */
export type LoggingPoint = Pick<LoggedRequest, "url" | "format" | "caveats">;

/**
 * Whether two requests with equal bodies must both be kept, rather than deduplicated. That is so if they went to different
 * hosts, as on the two sides of a gateway, or if their formats leave out different things.
 */
export function areFromDifferentLoggers(a: LoggingPoint, b: LoggingPoint): boolean {
  const hostA = getHost(a);
  const hostB = getHost(b);
  if (hostA !== null && hostB !== null && hostA !== hostB) return true;
  return a.format !== b.format && `${a.caveats}` !== `${b.caveats}`;
}

/** The format of the lines that `prefixscope test` writes. */
export const SYNTHETIC_FORMAT: FormatId = "synthetic";

/** The simulator's request ids start with this text, so a simulated run can be recognised in any logger's output. */
export const SYNTHETIC_REQUEST_ID = "req_synthetic_";

/** The simulator's text replies end with this text. */
export const SYNTHETIC_TEXT_END = " – not from a model.";

/** A request, and whether it belongs to a run against the simulator. */
export interface MarkedRequest extends LoggedRequest {
  synthetic: boolean;
}

/** Distinct requests in order of arrival, and their content. */
export interface RequestsWithContent {
  content: ContentStore;
  requests: LoggedRequest[];
  /**
   * Set when these requests are part of a larger log: each request's position in the whole log's time order. A request without a
   * time gets its position from its neighbours, which may be outside the part.
   */
  startRanks?: Map<LoggedRequest, number>;
}

/** What the engine reads. */
export interface Log extends RequestsWithContent {
  /** The calls that the log is known to lack. */
  gaps: LogGap[];
}

/** A record that was skipped, or a file that could not be read. */
export interface Problem {
  file: string;
  line: number | null;
  message: string;
}

/** What the importer found in one file. */
export interface SourceSummary {
  file: string;
  /** The format's id and its display name. Both are null if the file was not recognised. */
  format: string | null;
  formatName: string | null;
  requests: number;
  /** The number of records that were skipped without a problem, such as other HTTP traffic. */
  passedOver: number;
  /** Sentences on what this file cannot show. They never quote the log. */
  cannotProve: string[];
}

export interface ImportedLog extends Log {
  placements: Placement[];
  problems: Problem[];
  sources: SourceSummary[];
}
