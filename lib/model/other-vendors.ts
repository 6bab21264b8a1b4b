/** Recognises the models and the hosts of vendors other than Anthropic. */

const OTHER_VENDOR_NAME =
  /(?:^|[/.])(?:gpt-|chatgpt|o\d(?:-|$)|gemini|gemma|llama|mistral|deepseek|qwen|grok|nova-|titan-|kimi|glm-|text-embedding)/i;

/** Azure's `services.ai.azure.com` is not here, because it serves Claude too. */
const OTHER_VENDOR_HOST =
  /(?:^|\.)(?:api\.openai\.com|openai\.azure\.com|generativelanguage\.googleapis\.com|mistral\.ai|x\.ai|deepseek\.com|groq\.com|together\.(?:xyz|ai)|fireworks\.ai|cerebras\.ai|cohere\.(?:com|ai)|moonshot\.(?:ai|cn)|z\.ai|dashscope(?:-intl)?\.aliyuncs\.com)$/i;

/** A gateway can give Claude any name, so only these well-known names suggest that a model is another vendor's. */
export const isOtherVendorName = (model: string): boolean => OTHER_VENDOR_NAME.test(model);

/** Whether the host is a vendor's own API, which never serves Claude. */
export const isOtherVendorHost = (hostname: string): boolean => OTHER_VENDOR_HOST.test(hostname);
