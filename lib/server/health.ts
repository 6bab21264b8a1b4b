import { sql } from "drizzle-orm";
import { database } from "@/db/connection";

/** Needs no sign-in, so it reveals nothing except whether the database answers. */
export async function checkHealth(): Promise<{ status: "ok" }> {
  await database().execute(sql`select 1`);
  return { status: "ok" };
}
