CREATE TABLE "session_starts" (
	"session_id" text PRIMARY KEY NOT NULL,
	"pool" text COLLATE "C" NOT NULL,
	"started_at" timestamp with time zone NOT NULL,
	"key" text COLLATE "C" NOT NULL,
	"request_id" bigint NOT NULL,
	"is_stale" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "session_remainders" (
	"session_id" text NOT NULL,
	"reason" text NOT NULL,
	"tokens" bigint NOT NULL,
	"usd" double precision,
	CONSTRAINT "session_remainders_session_id_reason_pk" PRIMARY KEY("session_id","reason")
);
--> statement-breakpoint
ALTER TABLE "session_requests" ADD COLUMN "used_cache_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "session_requests" ADD COLUMN "model" text;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "missed_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "timed_sessions" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "untimed_sessions" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "input_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "five_minute_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "one_hour_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "keep_alive_micro_usd" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "pings" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "reads_judged" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "reads_agreed" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "reads_warm" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "reads_summed" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_causes" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_causes" ADD COLUMN "missed_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "neighbours" text DEFAULT '[]' NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "missed_tokens" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "missed_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "input_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "five_minute_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "one_hour_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "keep_alive_usd" double precision;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "pings" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "reads_judged" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "reads_agreed" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "reads_warm" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "reads_summed" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_starts" ADD CONSTRAINT "session_starts_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "session_remainders" ADD CONSTRAINT "session_remainders_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "session_starts_order" ON "session_starts" USING btree ("pool","started_at","key");--> statement-breakpoint
CREATE INDEX "session_starts_stale" ON "session_starts" USING btree ("session_id") WHERE "session_starts"."is_stale";--> statement-breakpoint
CREATE INDEX "session_remainders_reason" ON "session_remainders" USING btree ("reason");--> statement-breakpoint
CREATE INDEX "session_requests_cache_order" ON "session_requests" USING btree ("session_id","used_cache_at","key") WHERE "session_requests"."used_cache_at" is not null and not "session_requests"."superseded";--> statement-breakpoint
-- The details are read by patterns, since Postgres refuses some valid JSON, such as \u0000.
UPDATE "session_requests" held SET
	"model" = substring(stored."details" FROM '"model":"([^"\\]*)"'),
	"used_cache_at" = CASE WHEN stored."details" !~ '"endpoint":"count_tokens"|^\{"response":\{"status":[45]' THEN
		'epoch'::timestamptz + substring(stored."details" FROM '"startedAt":(\d{1,14})[,.}]')::bigint * interval '1 millisecond' END
FROM "requests" stored WHERE stored."id" = held."request_id";--> statement-breakpoint
INSERT INTO "session_starts" ("session_id", "pool", "started_at", "key", "request_id")
SELECT "id",
	encode(sha256(convert_to(json_build_array(
		array(SELECT unnest("tags") COLLATE "C" ORDER BY 1), "model", "synthetic",
		CASE WHEN "sample" THEN (SELECT "import_id" FROM "requests" WHERE "requests"."id" = "request_id") END
	)::text, 'UTF8')), 'base64'),
	"used_cache_at", "key", "request_id"
FROM "sessions", LATERAL (
	SELECT "used_cache_at", "key", "request_id", "model" FROM "session_requests"
	WHERE "session_id" = "sessions"."id" AND "used_cache_at" IS NOT NULL AND NOT "superseded" ORDER BY "used_cache_at", "key" LIMIT 1
) first_request;
