// Reads which of a crate's top-level modules import which, from the `crate::` and `super::` paths in its source.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";

export type Imports = Map<string, Set<string>>;

/** Without comments, strings and the unit tests at the end. */
function codeOf(path: string): string {
  const [code = ""] = readFileSync(path, "utf8").split(/#\[cfg\(test\)\]\s*mod tests \{/);
  return code.replace(/\/\/.*|"(?:\\.|[^"\\\n])*"/g, "");
}

/** The first name of each path in a `use` tree or a plain path: `a` and `d` for `{a::{b, c}, d}`. */
function firstNames(tree: string): string[] {
  if (!tree.startsWith("{")) return tree.match(/^\w+/) ?? [];
  const names = [];
  let depth = 0;
  let startsPath = false;
  for (const [token] of tree.matchAll(/\w+|[{},]/g)) {
    if (startsPath && /\w/.test(token)) names.push(token);
    depth += Number(token === "{") - Number(token === "}");
    startsPath = depth === 1 && (token === "{" || token === ",");
    if (depth === 0) break;
  }
  return names;
}

/** The module of each name that the crate's root passes on. */
function reexports(source: string): Map<string, string> {
  const root = ["lib.rs", "main.rs"].map((name) => join(source, name)).find(existsSync) ?? "";
  const uses = codeOf(root).matchAll(/use (?:crate::|self::)?(\w+)::([^;]+);/g);
  return new Map(
    [...uses].flatMap(([, module = "", tree = ""]) => tree.match(/\w+/g)?.map((name) => [name, module] as const) ?? []),
  );
}

export function importsIn(source: string): Imports {
  const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".rs"));
  const pathOf = (file: string) => file.replace(/(?:[/\\]mod)?\.rs$/, "").split(sep);
  const modules = files.filter((file) => !["lib.rs", "main.rs"].includes(file));
  const imports: Imports = new Map(modules.map((file) => [pathOf(file)[0] ?? "", new Set()]));
  const passedOn = reexports(source);
  for (const file of modules) {
    const path = pathOf(file);
    const [own = ""] = path;
    const code = codeOf(join(source, file));
    const toRoot = new RegExp(`\\bcrate::|(?<!::)\\b(?:super::){${path.length}}`, "g");
    for (const { index, 0: prefix } of code.matchAll(toRoot)) {
      for (const name of firstNames(code.slice(index + prefix.length))) {
        const module = imports.has(name) ? name : passedOn.get(name);
        if (module && module !== own && imports.has(module)) imports.get(own)?.add(module);
      }
    }
  }
  return imports;
}

/** The shortest chain of imports from one module to another, if there is one. */
export function chainOf(imports: Imports, from: string, to: string): string[] | undefined {
  const chains = new Map([[from, [from]]]);
  for (const [module, chain] of chains) {
    for (const next of imports.get(module) ?? []) {
      if (!chains.has(next)) chains.set(next, [...chain, next]);
    }
  }
  return chains.get(to);
}

/** Each pair of folders that import one another, directly or through other modules. */
export function cyclesBetweenFolders(source: string): string[] {
  const imports = importsIn(source);
  const folders = [...imports.keys()].filter((module) => existsSync(join(source, module))).sort();
  return folders.flatMap((one, at) =>
    folders.slice(at + 1).flatMap((other) => {
      const there = chainOf(imports, one, other);
      const back = chainOf(imports, other, one);
      return there && back ? [[...there, ...back.slice(1)].join(" → ")] : [];
    }),
  );
}
