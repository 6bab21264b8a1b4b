import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { parseRequestBody } from "@/lib/import/api/bodies";
import { Budget } from "@/lib/import/budget";
import { LimitError, type Limits } from "@/lib/log/limits";
import { mayBeClaude, parseRoute } from "@/lib/model/api-route";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { warnOnce } from "../shared/terminal";
import type { BodyStart } from "./body-copy";
import { isAwsSigned, splitHeaderList } from "./http-headers";

type JsonNode = ReturnType<typeof parseRequestBody>;

export interface UpstreamRequest {
  headers: IncomingHttpHeaders;
  bodyStart: BodyStart;
}

const BETA = BETAS.bindingControls;
/** Captures `invoke` or `converse` from a path such as `/model/ID/invoke-with-response-stream`. */
const BEDROCK_ACTION = /\/model\/.+\/(invoke|converse)[a-z-]*\/?(?:\?|$)/;
/** With any of these headers, a changed body would be invalid. */
const BODY_BOUND_HEADERS = ["content-encoding", "content-md5", "content-digest", "digest", "x-amz-content-sha256"];
const UNEXPECTED_BODY = "Bedrock reads betas from the body, which is not a request in a known JSON shape.";

/** Returns null, so that a caller can warn and give up in one statement. */
function warnBetaNotAdded(reason: string): null {
  warnOnce(`--report-mismatches did not add its beta to a call, because ${reason}`);
  return null;
}

/** Returns the object's JSON with one member set. Built from the members' own text, it keeps key order and the digits of numbers. */
function setMember(object: JsonNode, key: string, valueJson: string): string {
  const members = object.memberTexts().set(key, valueJson);
  return `{${[...members].map(([name, value]) => `${JSON.stringify(name)}:${value}`).join(",")}}`;
}

function findModel(url: string, body: JsonNode | null): string {
  return parseRoute(url).model ?? body?.get("model").string() ?? "";
}

/** Returns the body's JSON with the beta added to `anthropic_beta`, or null if the body must stay as it is. */
function addBetaToBedrockBody(url: string, isConverse: boolean, body: JsonNode | null): string | null {
  if (!body?.get("messages").isArray) return warnBetaNotAdded(UNEXPECTED_BODY);
  const isClaude = body.has("anthropic_version") || /claude|anthropic/i.test(parseRoute(url).model ?? "");
  if (!isClaude) return warnBetaNotAdded("its model may not be Claude.");
  const fields = isConverse ? body.get("additionalModelRequestFields") : body;
  const list = fields.get("anthropic_beta");
  if ((fields.exists && !fields.isObject) || (list.exists && !list.isArray)) return warnBetaNotAdded(UNEXPECTED_BODY);
  const sentBetas = list.items().flatMap((item) => item.string() ?? []);
  if (hasBeta(sentBetas, BETA)) return null;
  const items = [...list.items().map((item) => item.text()), JSON.stringify(BETA)];
  const fieldsJson = setMember(fields, "anthropic_beta", `[${items.join(",")}]`);
  return isConverse ? setMember(body, "additionalModelRequestFields", fieldsJson) : fieldsJson;
}

/**
 * `record --report-mismatches`. Adds the beta that makes the API report mismatched thinking blocks, wherever adding it cannot harm
 * the call. The beta goes into the `anthropic-beta` header, except on Bedrock, which reads betas only from the body.
 */
export class MismatchReports {
  /** Bedrock and gateways answer 400 to a beta that they do not know for a model. */
  private readonly modelsRefusingBeta = new Set<string>();

  constructor(private readonly limits: Limits) {}

  /** Decides from the URL and headers alone, so that other requests can be streamed without being read first. */
  canApplyTo(url: string, headers: IncomingHttpHeaders): boolean {
    const { kind, model } = parseRoute(url);
    if (kind !== "messages" || (model !== null && !mayBeClaude(model))) return false;
    if (!isAwsSigned(url, headers)) return true;
    warnBetaNotAdded(`it is signed (AWS SigV4). Have the client send the beta ${BETA}, or use a Bedrock API key.`);
    return false;
  }

  /** Returns the request with the beta, or null if the request must be sent as it is. */
  addBeta(url: string, { headers, bodyStart }: UpstreamRequest): UpstreamRequest | null {
    const body = bodyStart.isWhole ? this.parseBody(bodyStart.bytes) : null;
    if (this.modelsRefusingBeta.has(findModel(url, body))) return null;
    const bedrockAction = BEDROCK_ACTION.exec(url)?.[1];
    if (!bedrockAction) {
      const sentBetas = splitHeaderList(headers["anthropic-beta"]);
      if (hasBeta(sentBetas, BETA)) return null;
      return { headers: { ...headers, "anthropic-beta": [...sentBetas, BETA].join(",") }, bodyStart };
    }
    if (!bodyStart.isWhole) return warnBetaNotAdded("its body is larger than PREFIXSCOPE_MAX_RECORD_MB.");
    if (BODY_BOUND_HEADERS.some((name) => headers[name])) return warnBetaNotAdded("its body is compressed or has a checksum.");
    const json = addBetaToBedrockBody(url, bedrockAction === "converse", isUtf8(bodyStart.bytes) ? body : null);
    if (json === null) return null;
    const bytes = Buffer.from(json);
    const newHeaders = headers["content-length"] ? { ...headers, "content-length": String(bytes.length) } : headers;
    return { headers: newHeaders, bodyStart: { bytes, isWhole: true } };
  }

  /** Stops adding the beta for this request's model. The upstream refused the request with the beta, and accepted it without. */
  noteRefusal(url: string, { bodyStart }: UpstreamRequest): void {
    this.modelsRefusingBeta.add(findModel(url, this.parseBody(bodyStart.bytes)));
    warnBetaNotAdded("the upstream refuses the beta for its model.");
  }

  /** Returns null for a body that exceeds a limit. */
  private parseBody(bytes: Buffer): JsonNode | null {
    const { limits } = this;
    try {
      return parseRequestBody(bytes, { limits, cache: null }, new Budget(limits));
    } catch (error) {
      if (error instanceof LimitError) return null;
      throw error;
    }
  }
}
