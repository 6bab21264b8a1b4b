import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import tailwind from "@tailwindcss/postcss";
import { build } from "esbuild";
import postcss from "postcss";

/** @type {() => Promise<string>} */
async function script() {
  const { outputFiles } = await build({
    entryPoints: ["components/report-file/main.tsx"],
    bundle: true,
    minify: true,
    write: false,
    define: { "process.env.NODE_ENV": '"production"' },
    logLevel: "warning",
  });
  return outputFiles.map(({ text }) => text).join("");
}

/** @type {(icon: string) => Promise<string>} */
async function styles(icon) {
  const from = "app/globals.css";
  const { css } = await postcss([tailwind({ optimize: true })]).process(readFileSync(from, "utf8"), { from });
  return css.replaceAll("url(/icon.svg)", `url(${icon})`);
}

/**
 * Writes the page of a report file: the session screen's code and styles, with a place for the data.
 * Its policy lets this one script run and nothing be fetched, so a report can call nobody.
 * @type {(path: string) => Promise<void>}
 */
export async function writeReportTemplate(path) {
  const icon = `data:image/svg+xml;base64,${readFileSync("public/icon.svg", "base64")}`;
  const [js, css] = await Promise.all([script(), styles(icon)]);
  const policy = `default-src 'none'; script-src 'sha256-${hash("sha256", js, "base64")}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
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
<style>${css}</style>
</head>
<body>
<noscript><p class="page">This Prefixscope report needs JavaScript. If this is a preview, download the file and open it in a browser.</p></noscript>
<script type="application/json" id="report-data"><!--report-data--></script>
<script>${js}</script>
</body>
</html>
`,
  );
}
