import { isAlias, isMap, isScalar, isSeq, Lexer, parseDocument, type Scalar } from "yaml";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { JSON_WORD } from "@/lib/json/tokens";
import { LimitError, type Limits } from "@/lib/log/limits";

const TOKENS_PER_ITEM = 4;

/** YAML writers disagree on what `yes`, `010` and dates mean, so only JSON's own literals become numbers, booleans or null. */
function convertScalar({ value, source = "", type, tag }: Scalar): string {
  if (tag?.endsWith("binary")) return buildObjectText({ base64_string: JSON.stringify(source) });
  if (type !== "PLAIN" || tag?.endsWith(":str")) return JSON.stringify(String(value));
  if (source === "" || source === "~") return "null";
  return JSON_WORD.test(source) ? source : JSON.stringify(source);
}

/** Turns the parts of one YAML file into JSON text. Binary becomes `{base64_string}`, as in Ruby VCR's JSON cassettes. */
export class YamlToJson {
  private readonly anchors = new Map<string, string>();

  // `expandedBytes` starts at the file's size, and grows with each alias that is expanded.
  constructor(
    private readonly limits: Limits,
    private expandedBytes: number,
  ) {}

  /** Returns null if the text is not valid YAML. */
  convert(yamlText: string): string | null {
    this.checkTokens(yamlText);
    const document = parseDocument(yamlText, { schema: "failsafe", uniqueKeys: false, prettyErrors: false, logLevel: "silent" });
    if (document.errors.some((error) => error.code === "RESOURCE_EXHAUSTION")) throw new LimitError("depth", this.limits);
    return document.errors.length > 0 ? null : this.convertNode(document.contents, 0);
  }

  /** The parser needs hundreds of bytes of memory for each token, so the tokens are counted before it runs. */
  private checkTokens(yamlText: string): void {
    let left = this.limits.items * TOKENS_PER_ITEM;
    if (yamlText.length < left) return;
    for (const _ of new Lexer().lex(yamlText)) if (--left < 0) throw new LimitError("items", this.limits);
  }

  private convertNode(node: unknown, depth: number): string {
    if (depth > this.limits.depth) throw new LimitError("depth", this.limits);
    if (isAlias(node)) {
      const text = this.anchors.get(node.source) ?? "null";
      this.expandedBytes += text.length;
      if (this.expandedBytes > this.limits.yamlBytes) throw new LimitError("yamlBytes", this.limits);
      return text;
    }
    let text: string;
    if (isMap(node))
      text = buildObjectText(node.items.map(({ key, value }) => [readMapKey(key), this.convertNode(value, depth + 1)] as const));
    else if (isSeq(node)) text = buildArrayText(node.items.map((item) => this.convertNode(item, depth + 1)));
    else if (isScalar(node)) text = convertScalar(node);
    else return "null";
    if (node.anchor) this.anchors.set(node.anchor, text);
    return text;
  }
}

function readMapKey(key: unknown): string {
  return isScalar(key) ? String(key.value) : "";
}
