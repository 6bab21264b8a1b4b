import { join } from "node:path";

/** `TEST_PYTHON_ENVS` names a folder with one environment for each file in `test/python/environments`. */
export function findPython(environment: "current" | "older" = "current"): string {
  const { TEST_PYTHON_ENVS } = process.env;
  if (!TEST_PYTHON_ENVS) throw new Error("Set TEST_PYTHON_ENVS, as docs/architecture.md describes under Tests.");
  return join(TEST_PYTHON_ENVS, environment, "bin/python");
}

/** Keeps LiteLLM from downloading its tables, and AWS's SDK from asking a metadata service for credentials. */
export const OFFLINE_ENV = {
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  LITELLM_LOCAL_BLOG_POSTS: "True",
  LITELLM_LOCAL_POLICY_TEMPLATES: "True",
  AWS_EC2_METADATA_DISABLED: "true",
};
