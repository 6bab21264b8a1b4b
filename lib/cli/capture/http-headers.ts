import type { IncomingHttpHeaders } from "node:http";

export const listOf = (value: string | string[] | undefined): string[] =>
  String(value ?? "")
    .split(",")
    .flatMap((item) => item.trim() || []);

export const headerMap = (headers: IncomingHttpHeaders): Map<string, string> =>
  new Map(Object.entries(headers).map(([name, value]) => [name, String(value)]));
