// `node as-command.js run|plan|import FILE...` prints what the command would, through the installed package.

import { readFileSync } from "node:fs";
import { basename } from "node:path";

import * as drillboard from "drillboard";

await drillboard.init();

const [command, ...paths] = process.argv.slice(2);
const files = paths.map((path) => ({ name: basename(path), data: readFileSync(path) }));
if (command === "import") {
  process.stdout.write(drillboard.import(files).scenario);
} else {
  const { data } = files[0];
  const report = command === "plan" ? drillboard.plan(data) : drillboard.run(data);
  console.log(JSON.stringify(report, (_, value) => (typeof value === "bigint" ? `${value}n` : value)));
}
