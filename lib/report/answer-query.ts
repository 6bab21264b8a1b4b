// MOVED
export { answerQuery } from "@/lib/engine";
