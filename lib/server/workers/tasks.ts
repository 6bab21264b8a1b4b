// MOVED
export { runTask } from "../runtime";
