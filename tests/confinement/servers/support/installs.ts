import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { testsPath } from "../../../support/paths";
import { plant } from "../../../support/reaching-shop";
import type { Tollbar } from "../../../support/tollbar";

export const NODE_SERVER = readFileSync(testsPath("fixtures/reaching.js"), "utf8");
export const PYTHON_SERVER = readFileSync(join(import.meta.dirname, "reaching.py"), "utf8");
export const PYTHON = testsPath(".cache/uv/bin/python");
/** The standard library's largest parts, which no server here imports. */
const NOT_COPIED = /^(__pycache__|config-.*|ensurepip|idlelib|lib2to3|site-packages|test|tkinter)$/;

export function plantProgram(tollbar: Tollbar, path: string, text: string): string {
  const file = plant(tollbar, path, text);
  chmodSync(file, 0o755);
  return file;
}

export function link(tollbar: Tollbar, path: string, target: string): string {
  const file = join(tollbar.home, path);
  mkdirSync(dirname(file), { recursive: true });
  symlinkSync(target, file);
  return file;
}

/** Puts a folder first on the owner's PATH, as version managers do. */
export function putOnPath(tollbar: Tollbar, folder: string): void {
  tollbar.env.PATH = `${folder}:/usr/bin:/bin`;
}

/** Copies this computer's Node and npm to where nvm keeps them, and gives the version's folder. */
export function installNvm(tollbar: Tollbar): string {
  const version = `.nvm/versions/node/${process.version}`;
  const prefix = join(tollbar.home, version);
  const npx = realpathSync(execFileSync("sh", ["-c", "command -v npx"], { encoding: "utf8" }).trim());
  cpSync(process.execPath, join(prefix, "bin/node"));
  cpSync(join(npx, "../.."), join(prefix, "lib/node_modules/npm"), { recursive: true, dereference: true });
  link(tollbar, `${version}/bin/npx`, "../lib/node_modules/npm/bin/npx-cli.js");
  putOnPath(tollbar, join(prefix, "bin"));
  return prefix;
}

/** Copies this computer's Python to a folder in the owner's home, and gives that folder. */
export function installPython(tollbar: Tollbar, path: string): string {
  const prefix = join(tollbar.home, path);
  const library = execFileSync(PYTHON, ["-c", "import os; print(os.path.dirname(os.__file__), end='')"]).toString();
  const name = basename(library);
  cpSync(realpathSync(PYTHON), join(prefix, "bin", name));
  const filter = (file: string) => !NOT_COPIED.test(basename(file));
  cpSync(library, join(prefix, "lib", name), { recursive: true, filter });
  for (const alias of ["python", "python3"]) link(tollbar, `${path}/bin/${alias}`, name);
  return prefix;
}

/** Lays out pyenv with one version, which is not the global one, and gives that version's folder. */
export function installPyenv(tollbar: Tollbar, version: string): string {
  const root = join(tollbar.home, ".pyenv");
  const real = join(process.env.PYENV_ROOT ?? join(homedir(), ".pyenv"), "libexec");
  if (existsSync(real)) cpSync(real, join(root, "libexec"), { recursive: true });
  else plantProgram(tollbar, ".pyenv/libexec/pyenv", readFileSync(join(import.meta.dirname, "pyenv.sh"), "utf8"));
  const shim = `#!/usr/bin/env bash\nexport PYENV_ROOT="${root}"\nexec "${root}/libexec/pyenv" exec "\${0##*/}" "$@"\n`;
  plantProgram(tollbar, ".pyenv/shims/python", shim);
  plant(tollbar, ".pyenv/version", "system\n");
  putOnPath(tollbar, join(root, "shims"));
  return installPython(tollbar, `.pyenv/versions/${version}`);
}

/** Copies uv to where its installer puts it, and keeps it from downloading a Python. */
export function installUv(tollbar: Tollbar): string[] {
  const folder = join(tollbar.home, ".local/bin");
  for (const name of ["uv", "uvx"]) cpSync(testsPath(".cache/uv/bin", name), join(folder, name));
  link(tollbar, ".local/bin/python3", realpathSync(PYTHON));
  putOnPath(tollbar, folder);
  return ["--env", "UV_PYTHON_DOWNLOADS=never"];
}
