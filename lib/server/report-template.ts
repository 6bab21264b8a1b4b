/** Only the launcher knows where the package lies: Next moves the modules that it bundles. */
const shared = globalThis as { prefixscopeReportTemplate?: string };

export function setReportTemplate(html: string): void {
  shared.prefixscopeReportTemplate = html;
}

export function reportTemplate(): string {
  if (!shared.prefixscopeReportTemplate) throw new Error("The report's template is not loaded.");
  return shared.prefixscopeReportTemplate;
}
