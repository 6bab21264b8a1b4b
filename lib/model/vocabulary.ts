// MOVED
export * from "@/lib/base/vocabulary";
export { EFFORTS, type Effort, type Part, type Platform } from "./api-terms";
