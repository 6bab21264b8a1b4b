-- The sums change their keys and their meaning, so they are made anew as each session is analysed again.
DELETE FROM "rollups";--> statement-breakpoint
UPDATE "sessions" SET "status" = NULL, "derived_version" = NULL;--> statement-breakpoint
CREATE TABLE "session_files" (
	"session_id" text NOT NULL,
	"name" text NOT NULL,
	"lower_name" text NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "session_files_session_id_name_pk" PRIMARY KEY("session_id","name")
);
--> statement-breakpoint
ALTER TABLE "seen_causes" ADD COLUMN "broke" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "imports" ADD COLUMN "tags" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "sample" boolean NOT NULL;--> statement-breakpoint
ALTER TABLE "rollups" ADD COLUMN "blocks_at_risk" bigint NOT NULL;--> statement-breakpoint
ALTER TABLE "session_causes" ADD COLUMN "blocks_at_risk" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "sample" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "blocks_at_risk" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "session_files" ADD CONSTRAINT "session_files_session_id_sessions_id_fk" FOREIGN KEY ("session_id") REFERENCES "public"."sessions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "sessions_samples" ON "sessions" USING btree ("id") WHERE "sessions"."sample";--> statement-breakpoint
CREATE INDEX "sessions_side_calls" ON "sessions" USING btree ("active_at") WHERE (requests = 1 and status is not null and status = 'untested' and custom_title is null);--> statement-breakpoint
ALTER TABLE "rollups" DROP CONSTRAINT "rollups_pk";
--> statement-breakpoint
ALTER TABLE "rollups" ADD CONSTRAINT "rollups_pk" PRIMARY KEY("sample","effort","model","tag","kind","day","key","detail");--> statement-breakpoint
INSERT INTO "session_files" ("session_id", "name", "lower_name", "seen_at")
SELECT held."session_id", right(placed."file", 500), lower(right(placed."file", 500)), min(import."published_at")
FROM "imports" import
JOIN "placements" placed ON placed."import_id" = import."id"
JOIN "session_requests" held ON held."key" = placed."key"
WHERE import."published_at" IS NOT NULL
GROUP BY 1, 2, 3;--> statement-breakpoint
-- A title or a tag proves nothing. Each request of a sample came in the sample's file, under the sample's session id.
UPDATE "sessions" SET "sample" = true
FROM unnest(ARRAY[
	'synthetic-healthy', 'synthetic-moved-reminder', 'synthetic-clock-let-through', 'synthetic-model-switch',
	'synthetic-cleared-results', 'synthetic-before-fix', 'synthetic-after-fix', 'synthetic-clock'
]) known("id")
JOIN "session_files" file ON file."name" = known."id" || '.jsonl'
WHERE "sessions"."id" = file."session_id" AND NOT EXISTS (
	SELECT FROM "session_requests" held JOIN "requests" request ON request."id" = held."request_id"
	WHERE held."session_id" = file."session_id" AND (
		strpos(request."details", '"file":"' || file."name" || '"') = 0
		OR strpos(request."details", '"sessionHint":"' || known."id" || '"') = 0
	)
);--> statement-breakpoint
-- The samples' causes, whether the samples are still stored or not, are news unless a real session shows them.
DELETE FROM "seen_causes"
WHERE "fingerprint" IN (
	SELECT unnest(ARRAY[
		'model_switch', 'reminder_removed:text_moved', 'system_changed:clock', 'tool_result_changed:cleared', 'tools_changed:added'
	])
	UNION SELECT "fingerprint" FROM "session_causes" JOIN "sessions" ON "sessions"."id" = "session_id" WHERE "sample"
	EXCEPT SELECT "fingerprint" FROM "session_causes" JOIN "sessions" ON "sessions"."id" = "session_id" WHERE NOT "sample"
);--> statement-breakpoint
UPDATE "seen_causes" SET "broke" = true
WHERE "fingerprint" IN (
	SELECT "fingerprint" FROM "session_causes" JOIN "sessions" ON "sessions"."id" = "session_id"
	WHERE "severity" = 'break' AND NOT "sample"
);
