CREATE TABLE "trace_notices" (
	"id" text PRIMARY KEY NOT NULL,
	"sender" text NOT NULL,
	"service" text,
	"kind" text NOT NULL,
	"message" text NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL,
	"ended" boolean DEFAULT false NOT NULL,
	"dismissed" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "traced_calls" (
	"trace" text NOT NULL,
	"from_ms" double precision NOT NULL,
	"to_ms" double precision NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE INDEX "trace_notices_sender" ON "trace_notices" USING btree ("sender");--> statement-breakpoint
CREATE INDEX "traced_calls_trace" ON "traced_calls" USING btree ("trace");