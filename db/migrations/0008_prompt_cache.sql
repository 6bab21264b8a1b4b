CREATE TABLE "session_remainders" (
	"session_id" text NOT NULL,
	"reason" text NOT NULL,
	"tokens" bigint NOT NULL,
	"usd" double precision,
	CONSTRAINT "session_remainders_session_id_reason_pk" PRIMARY KEY("session_id","reason")
);
--> statement-breakpoint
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
ALTER TABLE "session_remainders" ADD CONSTRAINT "session_remainders_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "session_remainders_reason" ON "session_remainders" USING btree ("reason");