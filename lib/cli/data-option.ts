import { Option } from "commander";

export function dataOption(): Option {
  return new Option("--data <dir>", "folder of the embedded database, used unless DATABASE_URL is set")
    .env("PREFIXSCOPE_DATA")
    .default(".prefixscope");
}
