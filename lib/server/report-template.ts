// MOVED
export { reportTemplate } from "./runtime";
