import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { booksOf, comparable, parseCsv } from "./books";

test("an export of several pieces parses whole, has every call once, and ends quietly at a closed pipe", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer("100");
  await times(6, async () => {
    for (let call = 0; call < 350; call++) await buyer.call("echo");
  });
  const { json, csv } = booksOf(tollbar);
  const calls = await json("calls");

  expect([calls.length, new Set(calls.map((call) => call.call_id)).size]).toEqual([2100, 2100]);
  expect((await csv("calls")).map(comparable)).toEqual(calls.map(comparable));
  expect(await json("calls", "--buyer", buyer.issued.buyer)).toEqual(calls);
  expect(await tollbar.json("calls", "--limit", "5000")).toHaveLength(2100);
  for (const command of ["export calls", "calls --limit 5000"]) {
    const head = await tollbar.start(command.split(" "), {}, ["bash", "-c", 'set -o pipefail; "$@" | head -n 1', "-"])
      .ended;
    expect([head.code, head.stdout], head.stderr).toEqual([0, expect.stringMatching(/^call.*\n$/i)]);
  }
});

test("names like formulas or numbers stay text in CSV, and are exact in JSON", async () => {
  const { tollbar, stranger } = await openShop();
  const cells = {
    "=1+1": "'=1+1",
    "+49 30 1234": "'+49 30 1234",
    "@SUM(A1)": "'@SUM(A1)",
    "a;=1+1": "a;'=1+1",
    "00123": "'00123",
    "1e5": "'1e5",
    ".5": "'.5",
    "1/2": "'1/2",
    'Café, "日本"': 'Café, "日本"',
  };
  for (const label of Object.keys(cells)) {
    await stranger.withKey((await tollbar.createKey(label, "--credit", "1")).key).call("echo");
  }
  const { json, csv } = booksOf(tollbar);

  expect((await csv("calls")).map((call) => call.buyer_label).reverse()).toEqual(Object.values(cells));
  expect((await json("calls")).map((call) => call.buyer_label).reverse()).toEqual(Object.keys(cells));
});

test("an export of nothing is a header, or an empty list", async () => {
  const tollbar = Tollbar.forTest();

  expect(await tollbar.run("export", "payments")).toBe("id,time,kind,rail,reference,buyer,buyer_label,amount_usd\n");
  expect(JSON.parse(await tollbar.run("export", "calls", "--format", "json"))).toEqual([]);
});

test("--output writes a new file, which is marked as UTF-8 if it is CSV", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.run("export", "statement", "--output", "books.csv");
  await tollbar.run("export", "statement", "--format", "json", "--output", "new/books.json");
  const [csv = "", json = ""] = ["books.csv", "new/books.json"].map((name) =>
    readFileSync(join(tollbar.home, name), "utf8"),
  );

  expect(csv).toMatch(/^\ufefffrom,/);
  expect([parseCsv(csv), JSON.parse(json)]).toMatchObject([[{ line: "total" }], [{ line: "total" }]]);
});

test("--output never overwrites, and a refused export leaves no file", async () => {
  const tollbar = Tollbar.forTest();
  writeFileSync(join(tollbar.home, "mine.csv"), "mine");

  expect(await tollbar.refusal("export", "calls", "--output", "mine.csv")).toContain("exists already");
  expect(await tollbar.refusal("export", "calls", "--output", "new.csv", "--from", "soon")).toContain("not a date");
  expect([readdirSync(tollbar.home), readFileSync(join(tollbar.home, "mine.csv"), "utf8")]).toEqual([
    ["mine.csv"],
    "mine",
  ]);
});
