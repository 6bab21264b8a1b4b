// MOVED
export * from "@/lib/log/request-keys";
