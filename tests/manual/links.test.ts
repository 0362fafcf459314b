import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { testsPath } from "../support/paths";
import { PAGES, readPage } from "./pages";

interface Link {
  /** A path from the repository's root. */
  file: string;
  anchor?: string;
}

const proseOf = (page: string) => readPage(page).replace(/^ *```.*?^ *```/gms, "");

function relativeLinksOf(page: string): Link[] {
  const targets = [...proseOf(page).matchAll(/\]\(([^)]+)\)/g)].map(([, target = ""]) => target);
  return targets
    .filter((target) => !/^[a-z]+:/.test(target))
    .map((target) => {
      const [path, anchor] = target.split("#");
      return { file: path ? join(dirname(page), path) : page, anchor };
    });
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  const headings = [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading = ""]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\p{L}\d _-]/gu, "").replaceAll(" ", "-"));
}

function resolves({ file, anchor }: Link): boolean {
  return existsSync(testsPath("..", file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test.for(PAGES)("every relative link and anchor in %s resolves", (page) => {
  expect(relativeLinksOf(page).filter((link) => !resolves(link))).toEqual([]);
});

test("a missing file or heading does not resolve", () => {
  expect(resolves({ file: "README.md", anchor: "manual" })).toBe(true);
  expect(resolves({ file: "README.md", anchor: "no-such-heading" })).toBe(false);
  expect(resolves({ file: "docs/no-such-page.md" })).toBe(false);
});

test("the README links to every page, and some page shows every image", () => {
  const fromReadme = relativeLinksOf("README.md").map(({ file }) => file);
  expect(PAGES.filter((page) => !fromReadme.includes(page))).toEqual(["README.md"]);

  const linked = PAGES.flatMap(relativeLinksOf).map(({ file }) => file);
  const images = readdirSync(testsPath("../docs/images"));
  expect(images.filter((image) => !linked.includes(`docs/images/${image}`))).toEqual([]);
});

test("no two pages share a file name, by which the docs sample finds them", () => {
  const names = PAGES.map((page) => basename(page));
  expect(names).toEqual([...new Set(names)]);
});
