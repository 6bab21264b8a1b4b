import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders } from "node:http";
import { requestJson } from "@/lib/import/api/bodies";
import { Budget } from "@/lib/import/budget";
import { LimitError, type Limits } from "@/lib/log/limits";
import { mayBeClaude, routeOf } from "@/lib/model/api-route";
import { BETAS, opens } from "@/lib/model/betas";
import { warnOnce } from "../shared/terminal";
import type { Start } from "./body-copy";
import { isSigned, listOf } from "./http-headers";

type JsonNode = ReturnType<typeof requestJson>;

export interface HttpMessage {
  headers: IncomingHttpHeaders;
  start: Start;
}

const BETA = BETAS.bindingControls;
const BEDROCK_ACTION = /\/model\/.+\/(invoke|converse)[a-z-]*\/?(?:\?|$)/;
const BOUND_TO_BYTES = ["content-encoding", "content-md5", "content-digest", "digest", "x-amz-content-sha256"];

function cannot(reason: string): null {
  warnOnce(`--report-mismatches leaves a call as it is, because ${reason}`);
  return null;
}

/** From the members' own text, which keeps the order of keys and the digits of numbers. */
function withMember(object: JsonNode, key: string, text: string): string {
  return `{${[...object.memberTexts().set(key, text)].map(([name, value]) => `${JSON.stringify(name)}:${value}`).join(",")}}`;
}

/** Adds the beta with which the API reports mismatched blocks, wherever that cannot harm a call. */
export class MismatchReports {
  /** Bedrock and gateways refuse a beta that they do not know for a model. */
  private readonly refusing = new Set<string>();

  constructor(private readonly limits: Limits) {}

  appliesTo(url: string, headers: IncomingHttpHeaders): boolean {
    const { kind, model } = routeOf(url);
    if (kind !== "messages" || (model !== null && !mayBeClaude(model))) return false;
    if (!isSigned(url, headers)) return true;
    cannot(`it is signed (AWS SigV4). Have the client send the beta ${BETA}, or use a Bedrock API key.`);
    return false;
  }

  /** Null where the call goes as it is. */
  added(url: string, { headers, start }: HttpMessage): HttpMessage | null {
    const action = BEDROCK_ACTION.exec(url)?.[1];
    const body = start.isWhole ? this.parsed(start.bytes) : null;
    if (this.refusing.has(this.modelOf(url, body))) return null;
    if (!action) {
      const betas = listOf(headers["anthropic-beta"]);
      return opens(betas, BETA) ? null : { headers: { ...headers, "anthropic-beta": [...betas, BETA].join(",") }, start };
    }
    if (!start.isWhole) return cannot("its body is larger than PREFIXSCOPE_MAX_RECORD_MB.");
    if (BOUND_TO_BYTES.some((name) => headers[name])) return cannot("its body is compressed or has a checksum.");
    const text = this.bedrockBody(url, action === "converse", isUtf8(start.bytes) ? body : null);
    if (text === null) return null;
    const bytes = Buffer.from(text);
    const length = headers["content-length"] && { "content-length": String(bytes.length) };
    return { headers: { ...headers, ...length }, start: { bytes, isWhole: true } };
  }

  /** The upstream refused this call with the beta, and took it without. */
  noteRefusal(url: string, { start }: HttpMessage): void {
    this.refusing.add(this.modelOf(url, this.parsed(start.bytes)));
    cannot("the upstream refuses the beta for its model.");
  }

  /** Bedrock reads betas from the body alone. */
  private bedrockBody(url: string, isConverse: boolean, body: JsonNode | null): string | null {
    const unfit = (): null => cannot("Bedrock reads the beta from the body, and this body cannot take it.");
    if (!body?.get("messages").isArray) return unfit();
    if (!body.has("anthropic_version") && !/claude|anthropic/i.test(routeOf(url).model ?? ""))
      return cannot("its model may not be Claude.");
    const fields = isConverse ? body.get("additionalModelRequestFields") : body;
    const list = fields.get("anthropic_beta");
    if ((fields.exists && !fields.isObject) || (list.exists && !list.isArray)) return unfit();
    if (
      opens(
        list.items().flatMap((item) => item.string() ?? []),
        BETA,
      )
    )
      return null;
    const betas = [...list.items().map((item) => item.text()), JSON.stringify(BETA)];
    const text = withMember(fields, "anthropic_beta", `[${betas.join(",")}]`);
    return isConverse ? withMember(body, "additionalModelRequestFields", text) : text;
  }

  private modelOf(url: string, body: JsonNode | null): string {
    return routeOf(url).model ?? body?.get("model").string() ?? "";
  }

  private parsed(bytes: Buffer): JsonNode | null {
    const { limits } = this;
    try {
      return requestJson(bytes, { limits, cache: null }, new Budget(limits));
    } catch (error) {
      if (error instanceof LimitError) return null;
      throw error;
    }
  }
}
