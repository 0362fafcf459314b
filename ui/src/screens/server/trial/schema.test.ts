import { expect, test } from "vitest";
import { argumentsOf, fromJson, problemWith, textOf, toJson } from "./schema";

const search = argumentsOf({
  properties: {
    query: { type: "string", examples: ["refunds"] },
    limit: { type: ["integer", "null"], default: 5 },
    weight: { anyOf: [{ type: "number" }, { type: "null" }], default: null },
    exact: { type: "boolean" },
    order: { $ref: "#/$defs/Order" },
    tags: { type: "array" },
  },
  required: ["query", "order"],
  $defs: { Order: { enum: ["newest", "oldest"] } },
});

const typing = (texts: Record<string, string>) => new Map(Object.entries(texts));

test("each property gets the field that suits its type, the required ones first", () => {
  expect(search.map(({ kind }) => kind)).toEqual(["string", "choice", "integer", "number", "choice", "json"]);
});

test("an untouched form sends the examples and defaults, and leaves the rest out", () => {
  expect(JSON.parse(toJson(search, typing({})))).toEqual({ query: "refunds", limit: 5, order: "newest" });
});

test("an example of the whole call comes before a property's default", () => {
  const fields = argumentsOf({ properties: { limit: { type: "integer", default: 5 } }, examples: [{ limit: 0 }] });
  expect(JSON.parse(toJson(fields, typing({})))).toEqual({ limit: 0 });
});

test("text is escaped and numbers keep their digits", () => {
  const json = toJson(search, typing({ query: ' say "hi" ', limit: " 12345678901234567890 ", tags: '["a"]' }));
  expect(json).toContain('"limit": 12345678901234567890');
  expect(JSON.parse(json)).toMatchObject({ query: ' say "hi" ', tags: ["a"] });
});

test("what would not be valid is pointed out, field by field", () => {
  const typed = typing({ query: "", limit: "1.5", weight: "1,5", tags: "[a]" });
  const faulty = search.filter((argument) => problemWith(argument, textOf(argument, typed)));
  expect(faulty.map(({ name }) => name)).toEqual(["query", "limit", "weight", "tags"]);
});

test("a malformed or circular schema still gives a form", () => {
  expect(argumentsOf(null)).toEqual([]);
  const fields = argumentsOf({ properties: { loop: { $ref: "#/properties/loop" }, anything: true }, required: 7 });
  expect(fields.map(({ kind }) => kind)).toEqual(["json", "json"]);
});

test("raw JSON goes back into the form with its digits, and what it leaves out is emptied", () => {
  const read = fromJson(search, '{"query":"a, \\"b\\"}", "weight": 1.10, "tags":[{"id":12345678901234567890}, {}]}');
  const tags = '[{"id":12345678901234567890},{}]';
  expect(read).toEqual({ typed: typing({ query: 'a, "b"}', order: "", limit: "", weight: "1.10", exact: "", tags }) });
});

test.each([
  '{"query":',
  "[]",
  '{"other":1}',
  '{"query":5}',
  '{"query":""}',
  '{"query":"a\\nb"}',
  '{"limit":null}',
  '{"order":"random"}',
])("%s stays raw, because the form would lose some of it", (json) => {
  expect(fromJson(search, json)).toHaveProperty("problem");
});
