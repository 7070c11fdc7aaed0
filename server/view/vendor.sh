#!/usr/bin/env bash
# Refreshes page/lib from npm. The files are committed, so that building needs no Node.
set -euo pipefail
lib=$(cd "$(dirname "$0")" && pwd)/page/lib
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
npm install --silent --no-audit --no-fund --prefix . uplot@1.6.32 @dagrejs/dagre@3.1.5 esbuild@0.25.10

minify() { node_modules/.bin/esbuild --log-level=warning --minify --legal-comments=none "node_modules/$1" --outfile="$lib/$2"; }
minify uplot/dist/uPlot.esm.js uplot.js
minify uplot/dist/uPlot.min.css uplot.css
minify @dagrejs/dagre/dist/dagre.esm.js dagre.js
cp node_modules/uplot/LICENSE "$lib/uplot.LICENSE"
cp node_modules/@dagrejs/dagre/LICENSE "$lib/dagre.LICENSE"
