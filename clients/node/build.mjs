// Builds the ESM and the CommonJS form. npm runs this when the package is installed by path.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";

const compiler = "node_modules/typescript/bin/tsc";
if (!existsSync(compiler)) {
  // The outer npm's settings point at the project that is installing this one.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_(local_prefix|prefix|global)$/i.test(name)));
  execSync("npm install --ignore-scripts --include=dev --no-audit --no-fund", { stdio: "inherit", env });
}
const compile = (...options) => execFileSync(process.execPath, [compiler, ...options], { stdio: "inherit" });
compile();
compile("--module", "commonjs", "--moduleResolution", "node10", "--outDir", "dist/cjs");
writeFileSync("dist/cjs/package.json", '{"type": "commonjs"}\n');
