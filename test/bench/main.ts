import { rmSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { POSTGRES_URL } from "@/test/support/database";
import { capturing } from "./capturing";
import { capturingPython } from "./capturing-python";
import { crowding } from "./crowding";
import { editing, uploadingEdits } from "./editing";
import { fixedSessionId } from "./fixed-session-id";
import { following } from "./following";
import { locating } from "./locating";
import { growing, viewing } from "./long-session";
import { listing } from "./many-sessions";
import { row, scratch } from "./measure";
import { reading, tenfold } from "./reading";
import { reporting } from "./reporting";
import { postingSingleCalls } from "./single-calls";
import { soaking } from "./soak";
import { pooling, streaming } from "./streaming";
import { uploading } from "./uploading";

/** `npm run bench`, or `npm run bench -- reading tenfold` for some parts. It prints a Markdown table. */

const onEachDatabase = (part: (serverUrl: string | null, name: string) => Promise<void>) => async () => {
  if (POSTGRES_URL) await part(POSTGRES_URL, "Postgres server");
  await part(null, "embedded");
};

const PARTS = {
  reading,
  tenfold,
  crowding,
  editing,
  reporting,
  locating,
  following,
  streaming,
  pooling,
  singleCalls: onEachDatabase(postingSingleCalls),
  uploading: onEachDatabase(uploading),
  uploadingEdits: onEachDatabase(uploadingEdits),
  growing: onEachDatabase(growing),
  fixedSessionId: onEachDatabase(fixedSessionId),
  viewing,
  capturing,
  capturingPython,
  listing: onEachDatabase(listing),
  soaking,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
try {
  if (!chosen.every((name) => name in PARTS)) throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
  console.log(`${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`);
  if (!POSTGRES_URL) console.log("Set TEST_DATABASE_URL to measure a Postgres server too.\n");
  row("Work", "Result");
  row("---", "---");
  for (const name of chosen) await PARTS[name]();
} finally {
  rmSync(scratch, { recursive: true });
}
