import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import tailwind from "@tailwindcss/postcss";
import { build } from "esbuild";
import postcss from "postcss";
import { listBundledFiles } from "./licences.js";

/** @typedef {{ text: string, files: string[] }} Bundle */

/** @type {() => Promise<Bundle>} */
async function script() {
  const { outputFiles, metafile } = await build({
    entryPoints: ["components/report-file/main.tsx"],
    bundle: true,
    minify: true,
    write: false,
    define: { "process.env.NODE_ENV": '"production"' },
    metafile: true,
    logLevel: "warning",
  });
  return { text: outputFiles.map(({ text }) => text).join(""), files: listBundledFiles(metafile) };
}

/** @type {(icon: string) => Promise<Bundle>} */
async function styles(icon) {
  const from = "app/globals.css";
  const { css, messages } = await postcss([tailwind({ optimize: true })]).process(readFileSync(from, "utf8"), { from });
  const files = messages.flatMap(({ type, file }) => (type === "dependency" ? file : []));
  return { text: css.replaceAll("url(/icon.svg)", `url(${icon})`), files };
}

/**
 * Writes the page of a report file: the session screen's code and styles, with a place for the data.
 * Its policy lets this one script run and nothing be fetched, so a report can call nobody. Returns the files that were bundled.
 * @type {(path: string) => Promise<string[]>}
 */
export async function writeReportTemplate(path) {
  const icon = `data:image/svg+xml;base64,${readFileSync("public/icon.svg", "base64")}`;
  const [js, css] = await Promise.all([script(), styles(icon)]);
  const policy = `default-src 'none'; script-src 'sha256-${hash("sha256", js.text, "base64")}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
  writeFileSync(
    path,
    `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>Prefixscope report</title>
<link rel="icon" href="${icon}">
<style>${css.text}</style>
</head>
<body>
<noscript><p class="page">This Prefixscope report needs JavaScript. If this is a preview, download the file and open it in a browser.</p></noscript>
<script type="application/json" id="report-data"><!--report-data--></script>
<script>${js.text}</script>
</body>
</html>
`,
  );
  return [...js.files, ...css.files];
}
