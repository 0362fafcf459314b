import { expect, test } from "vitest";
import type { FormField } from "../../../api/generated";
import { fromJson, problemWith, textOf, toJson } from "./form";

function field(name: string, kind: FormField["kind"], rest: Partial<FormField> = {}): FormField {
  return { name, kind, description: "", required: false, choices: [], initial: "", ...rest };
}

const choices = (...values: unknown[]) => values.map((value) => ({ value: JSON.stringify(value), label: `${value}` }));

const search = [
  field("query", "string", { required: true, initial: "refunds" }),
  field("order", "choice", { required: true, initial: '"newest"', choices: choices("newest", "oldest") }),
  field("limit", "integer", { initial: "5" }),
  field("weight", "number"),
  field("exact", "choice", { choices: choices(false, true) }),
  field("tags", "json"),
];

const typing = (texts: Record<string, string>) => new Map(Object.entries(texts));

test("an untouched form sends the examples and defaults, and leaves the rest out", () => {
  expect(JSON.parse(toJson(search, typing({})))).toEqual({ query: "refunds", limit: 5, order: "newest" });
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
