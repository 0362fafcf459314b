import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { plant } from "../../../support/reaching-shop";
import type { Tollbar } from "../../../support/tollbar";
import { NODE_SERVER, PYTHON, PYTHON_SERVER } from "./installs";
import { serveFiles } from "./sold";

export const TOKEN = "owners-registry-token";

/** An npm registry on loopback with the package `reaching`, which the owner's `.npmrc` names with a token. */
export async function npmMirror(tollbar: Tollbar) {
  const registry = await serveFiles();
  const manifest = { name: "reaching", version: "1.0.0", type: "module", bin: { reaching: "server.js" } };
  plant(tollbar, "built/package/package.json", JSON.stringify(manifest));
  plant(tollbar, "built/package/server.js", `#!/usr/bin/env node\n${NODE_SERVER}`);
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry.origin}/reaching.tgz` } } };
  registry.files["/reaching"] = JSON.stringify({ name: "reaching", "dist-tags": { latest: "1.0.0" }, versions });
  registry.files["/reaching.tgz"] = execFileSync("tar", ["-cz", "package"], { cwd: join(tollbar.home, "built") });
  const login = `${registry.origin.replace("http:", "")}/:_authToken=${TOKEN}`;
  plant(tollbar, ".npmrc", `registry=${registry.origin}/\n${login}\n`);
  return registry;
}

/** A Python index on loopback with the package `reaching`, which the owner's `uv.toml` names with a token. */
export async function pythonMirror(tollbar: Tollbar) {
  const wheel = "reaching-1.0.0-py3-none-any.whl";
  const about = "reaching-1.0.0.dist-info";
  const cwd = dirname(plant(tollbar, "built/reaching.py", PYTHON_SERVER));
  plant(tollbar, `built/${about}/METADATA`, "Metadata-Version: 2.1\nName: reaching\nVersion: 1.0.0\n");
  plant(tollbar, `built/${about}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  plant(tollbar, `built/${about}/entry_points.txt`, "[console_scripts]\nreaching = reaching:main\n");
  plant(tollbar, `built/${about}/RECORD`, "");
  execFileSync(PYTHON, ["-m", "zipfile", "--create", wheel, "reaching.py", about], { cwd });
  const index = await serveFiles({
    "/simple/reaching/": `<a href="/${wheel}">${wheel}</a>`,
    [`/${wheel}`]: readFileSync(join(cwd, wheel)),
  });
  const url = `${index.origin.replace("//", `//me:${TOKEN}@`)}/simple`;
  plant(tollbar, ".config/uv/uv.toml", `[[index]]\nurl = "${url}"\ndefault = true\n`);
  return index;
}
