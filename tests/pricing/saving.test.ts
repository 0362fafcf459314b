import { beforeAll, expect, test } from "vitest";
import { sharedGateway } from "../support/gateway";
import { addSearchShop, type SearchShop } from "../support/search-shop";

const gateway = sharedGateway();
let shop: SearchShop;

beforeAll(async () => {
  shop = await addSearchShop(gateway());
  await shop.setPrice("0.01");
  await shop.addRule("0.05", "limit > 100");
  await shop.addRule("0.02", "limit <= 10");
});

/** Also checks that nothing was saved. */
async function refusal(...words: string[]): Promise<string> {
  const before = await shop.plan();
  const reason = await shop.tollbar.refusal("price", "set", shop.name, "search", ...words);
  expect(await shop.plan()).toEqual(before);
  return reason;
}

const when = (conditions: readonly string[]) => conditions.flatMap((condition) => ["--when", condition]);

test.for([
  ["an argument that the tool lacks", ["limt > 5"], /limt/],
  ["an argument in another case", ["Limit > 5"], /Limit/],
  ["a nested argument that the tool lacks", ["options.width > 5"], /options\.width/],
  ["a comparison of a text", ["query > 5"], /query/],
  ["a comparison of a list", ["symbols = ACME"], /symbols/],
  ["the length of a number", ["len(limit) > 5"], /limit/],
  ["a word for a number", ["limit > many"], /many/],
  ["a number with a comma", ["limit > 1,000"], /1,000/],
  ["a word for a boolean", ["exact = maybe"], /maybe|true/],
  ["a value outside the choices", ["format in csv, xml"], /xml/],
  ["conditions that contradict", ["limit > 50", "limit < 20"], /never/],
  ["two values at once", ["format = csv", "format = json"], /never/],
  ["no whole number between its bounds", ["rows > 5", "rows < 6"], /never/],
  ["a number beyond the schema's maximum", ["rows > 1000"], /never/],
  ["a negative length", ["len(query) < 0"], /never/],
  ["none of all the choices", ["format not in text, csv, json"], /never/],
  ["five conditions", ["limit > 1", "rows > 1", "exact = true", "format = csv", "len(query) > 1"], /4|four/],
] as const)("a rule with %s is refused, with its number and the reason", async ([, conditions, reason]) => {
  const said = await refusal("0.03", "--last", ...when(conditions));

  expect(said).toContain("Rule 3: ");
  expect(said).toMatch(reason);
});

test("a rule that earlier ones cover is refused, and so is one that would cover a later one", async () => {
  expect(await refusal("0.03", "--last", "--when", "limit > 500")).toMatch(/Rule 3: .*never/);
  expect(await refusal("0.03", "--last", "--when", "limit in 5, 500")).toMatch(/Rule 3: .*never/);
  expect(await refusal("0.03", "--when", "limit > 50")).toMatch(/Rule 2: .*never/);
});

test.for(["limit", "limit => 5", "limit > 5 and rows > 5"])("%j is refused as no condition", async (typed) => {
  expect(await refusal("0.03", "--when", typed)).toContain("is not a condition");
});

test.for([
  ["an amount above a billion dollars", ["1000000001"], /1,000,000,000|too large/],
  ["an amount that overflows", ["99999999999999999999", "--when", "rows > 5"], /Rule 1: /],
  ["a hidden rule", ["hidden", "--when", "rows > 5"], /Rule 1: /],
  ["a price per unit with no ceiling", ["0.01", "--per", "rows"], /ceiling/],
  ["a ceiling that overflows", ["0.01", "--per", "rows", "--ceiling", "9223372036854.775808"], /ceiling/],
  ["a floor above its ceiling", ["0.01", "--per", "rows", "--floor", "2", "--ceiling", "1"], /floor.*ceiling/],
  ["a free unit", ["free", "--per", "rows", "--ceiling", "1"], /above zero/],
  ["a unit that the tool lacks", ["0.01", "--per", "pages", "--ceiling", "1"], /pages/],
  ["a boolean as the unit", ["0.01", "--per", "exact", "--ceiling", "1"], /exact/],
  ["half a free call", ["0.01", "--free-per-day", "2.5"], /2\.5/],
  ["a cost below a millionth", ["0.01", "--cost", "0.0000001"], /cost/],
  ["a negative cost", ["0.01", "--cost=-1"], /cost/],
] as const)("%s is refused with the reason", async ([, words, reason]) => {
  expect(await refusal(...words)).toMatch(reason);
});

test("a dry run is refused as saving would be", async () => {
  expect(await refusal("0.03", "--when", "limt > 5", "--dry-run")).toMatch(/Rule 1: .*limt/);
});

test("a plan takes fifty rules and no more", async () => {
  const { tollbar, name, setPrice, addRule, priceOf } = await addSearchShop(gateway());
  await setPrice("0.01");
  for (let rows = 1; rows <= 50; rows++) await addRule(`${rows}`, `rows = ${rows}`);

  expect(await priceOf('{"rows":50}')).toBe(50_000_000);
  expect(await tollbar.refusal("price", "set", name, "search", "51", "--when", "rows = 51")).toContain("50");
});

test("--last is suggested only when a new first rule would cover a later one", async () => {
  expect(await refusal("0.03", "--when", "limit > 50")).toContain("add --last");
  expect(await refusal("0.03", "--last", "--when", "limit > 500")).not.toContain("add --last");
  expect(await refusal("0.03", "--when", "len(query) < 0")).not.toContain("add --last");
});
