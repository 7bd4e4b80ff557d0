import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Report } from '../engine/board/types.ts';

const built = (name: string) => readFileSync(new URL(`../web/${name}`, import.meta.url), 'utf8');

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0e7490"/><path d="M5 8h14l-3 5H9zM4 15l16 4" fill="#fff" stroke="#fff" stroke-width="1.6" stroke-linejoin="round" stroke-linecap="round"/></svg>`;

/** The whole dashboard as one file. With a report in it, it needs no server. Its policy lets no other script run, and nothing load. */
export function page(report?: Report): string {
  const script = built('app.js');
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    `connect-src ${report ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const data =
    report &&
    `<script id="report" type="application/json">${JSON.stringify(report).replaceAll('<', '\\u003c')}</script>`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>Slipway</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${built('app.css')}</style>
</head>
<body>
<div id="app"></div>
${data ?? ''}
<script>${script}</script>
</body>
</html>
`;
}
