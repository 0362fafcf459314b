import { readdirSync, readFileSync } from "node:fs";
import { testsPath } from "../support/paths";

/** Every page of the manual, as a path from the repository's root. */
export const PAGES = [
  "README.md",
  ...readdirSync(testsPath("../docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export function readPage(page: string): string {
  return readFileSync(testsPath("..", page), "utf8");
}
