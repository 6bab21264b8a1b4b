import type { JsonContext } from "@/lib/json/scanner";
import type { Budget } from "../budget";
import { releaseChunk } from "./chunk-pool";
import { JsonRecords } from "./json-records";
import { DamagedFile, type PlainFile, type RecordSink, type RecordSplitter } from "./log-input";
import { isOtlpProtobuf } from "./protobuf-frames";

const YAML_CASSETTE = /^(?:\xef\xbb\xbf)?(?:(?:http_)?interactions:|when:\s*$|requests:\s*\n *- )/m;

/** File types that cannot be imported, recognised by their first bytes read as Latin-1, with what to tell the user. */
const NOT_TEXT: [RegExp, string][] = [
  [
    /^[^ -~].{3}\(\xb5\/\xfd/s,
    "The collector's file exporter compressed each batch of this file with zstd, which cannot be read. Remove `compression` from the exporter's settings, and save the spans again.",
  ],
  [
    /^(?:\xff\xfe|\xfe\xff|(?:[ -~\r\n]\0){2}|(?:\0[ -~\r\n]){2})/,
    "The file is UTF-16 text. Save it as UTF-8; in PowerShell, use Out-File -Encoding utf8.",
  ],
  [/^.{257}ustar/s, "This is a tar archive. Unpack it and import the folder, or use zip."],
  [
    /^\d+:\d+:(?:websocket|response|version|type|mode|id);/,
    "This is a mitmproxy flow file. Convert it with: mitmdump -n -r FILE --set hardump=log.har",
  ],
  [/^SQLite format 3/, "This is a SQLite database. Export its requests as JSON Lines."],
  [
    /^(?:\(\xb5\/\xfd|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf)/,
    "The file is compressed in a format other than gzip or zip. Decompress it first.",
  ],
  [/^[^{]{0,512}\0/, "This is a binary file, not a log of requests."],
];

/** Splits a file into records, reading it as JSON, as OTLP's protobuf or as a YAML cassette. */
export async function readRecords(file: PlainFile, sink: RecordSink, json: JsonContext, budget: Budget): Promise<void> {
  if (isOtlpProtobuf(file.head)) {
    const { ProtobufRecords } = await import("./protobuf-records");
    return feedChunks(file, new ProtobufRecords(sink, json, budget));
  }
  const start = file.head.toString("latin1");
  const refusal = NOT_TEXT.find(([pattern]) => pattern.test(start))?.[1];
  if (refusal) {
    // Read the file to its end anyway, so that a decompression bomb hits its limit and is reported as such.
    for await (const _ of file.bytes);
    throw new DamagedFile(refusal);
  }
  if (!start.startsWith("{") && YAML_CASSETTE.test(start))
    return (await import("./yaml-records")).readYamlRecords(file, sink, json, budget);
  return feedChunks(file, new JsonRecords(sink, json, budget));
}

async function feedChunks(file: PlainFile, records: RecordSplitter): Promise<void> {
  try {
    for await (const chunk of file.bytes) {
      records.write(chunk);
      releaseChunk(chunk);
    }
  } catch (error) {
    if (error instanceof DamagedFile) records.end();
    throw error;
  }
  records.end();
}
