import { sql } from "drizzle-orm";
import { database } from "@/db/connection";

/** Open to anyone, so it tells nothing but whether the database answers. */
export async function checkHealth(): Promise<{ status: "ok" }> {
  await database().execute(sql`select 1`);
  return { status: "ok" };
}
