import { InvalidArgumentError, Option } from "commander";

export interface ServeOptions {
  port: number;
  host: string;
  data: string;
  team: boolean;
  dev: boolean;
}

export function createDataOption(): Option {
  return new Option("--data <dir>", "folder of the embedded database, used unless DATABASE_URL is set")
    .env("PREFIXSCOPE_DATA")
    .default(".prefixscope");
}

export function createIntegerParser(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("A port is a number from 0 to 65535.");
  return Number(text);
}

/**
 * Parses the value of a flag such as `--url`. It is not used as a Commander `argParser`, because Commander's error would print
 * the value, with any password in it.
 */
export function parseBaseUrl(flag: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new Error(`${flag} takes an address that starts with http:// or https://, with no user name, password or query.`);
}
