import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { createQueryClient } from "@/lib/client/query-client";
import { REPORT_DATA_ID, type ReportFile } from "@/lib/protocol/report-file";
import { FileScreen } from "./file-screen";
import { HashAdapter, setHash } from "./hash-adapter";

/** The entry point of a report file's script. `scripts/report-template.js` builds the page around it. */

const file: ReportFile = JSON.parse(document.getElementById(REPORT_DATA_ID)?.textContent ?? "");
if (file.target && window.location.hash === "") setHash(new URLSearchParams({ target: file.target }), "replace");

const root = document.body.appendChild(Object.assign(document.createElement("div"), { className: "flex min-h-dvh flex-col" }));
createRoot(root).render(
  <QueryClientProvider client={createQueryClient()}>
    <HashAdapter>
      <FileScreen file={file} />
    </HashAdapter>
  </QueryClientProvider>,
);
