// Turns an item's JSON Schema into form fields, and what was typed into JSON text.
// Schemas come from servers, so no part of one is assumed to have the right shape.

import { indentJson, isJson, membersOf } from "../../../format/json";

type Schema = Record<string, unknown>;

export type Argument = {
  name: string;
  description: string;
  required: boolean;
  /** Only `string` is typed bare. The others hold JSON text, so a number keeps its digits. */
  kind: "string" | "integer" | "number" | "choice" | "json";
  choices: { value: string; label: string }[];
  initial: string;
};

export type Typed = ReadonlyMap<string, string>;

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const INTEGER = /^-?(0|[1-9]\d*)$/;
const MOST_INDIRECTIONS = 8;

/** Required arguments come first. */
export function argumentsOf(inputSchema: unknown): Argument[] {
  const root = asObject(inputSchema);
  const example = new Map(Object.entries(asObject(asList(root.examples)[0])));
  const all = Object.entries(asObject(root.properties)).map(([name, property]): Argument => {
    const schema = resolve(asObject(property), root);
    const values = choicesOf(schema);
    const kind = values.length > 0 ? "choice" : kindOf(schema);
    const required = asList(root.required).includes(name);
    const suggested =
      example.get(name) ?? asList(schema.examples)[0] ?? schema.default ?? (required ? values[0] : null);
    return {
      name,
      description: typeof schema.description === "string" ? schema.description : "",
      required,
      kind,
      choices: values.map((value) => ({ value: JSON.stringify(value), label: bare(value) })),
      initial:
        suggested === undefined || suggested === null
          ? ""
          : kind === "string"
            ? bare(suggested)
            : JSON.stringify(suggested),
    };
  });
  return all.toSorted((one, other) => Number(other.required) - Number(one.required));
}

export function textOf(argument: Argument, typed: Typed): string {
  const text = typed.get(argument.name) ?? argument.initial;
  return argument.kind === "string" ? text : text.trim();
}

export function problemWith({ kind, required }: Argument, text: string): string | undefined {
  if (text === "") return required ? "This is required." : undefined;
  if (kind === "integer" && !INTEGER.test(text)) return "Type a whole number, such as 5.";
  if (kind === "number" && !NUMBER.test(text)) return "Type a number, such as 0.5.";
  if (kind === "json" && !isJson(text)) return 'Type JSON, such as ["a", "b"] or {"a": 1}.';
  return undefined;
}

/** The arguments as a JSON object. Empty fields are left out. */
export function toJson(all: Argument[], typed: Typed): string {
  const members = all.flatMap((argument) => {
    const text = textOf(argument, typed);
    if (text === "") return [];
    return `${JSON.stringify(argument.name)}:${argument.kind === "string" ? JSON.stringify(text) : text}`;
  });
  return indentJson(`{${members.join(",")}}`);
}

/** The reverse of `toJson`. It gives a problem rather than lose anything that the form cannot hold. */
export function fromJson(all: Argument[], json: string): { typed: Typed } | { problem: string } {
  const members = membersOf(json.trim() || "{}");
  if (!members) return { problem: "This is not a JSON object yet. Mend or clear it to go back to the form." };
  const typed = new Map(all.map(({ name }) => [name, ""]));
  for (const [name, value] of members) {
    const argument = all.find((other) => other.name === name);
    const text = argument && fieldText(argument, value);
    if (!text) return { problem: `The form cannot hold “${name}” as it is here. Remove it to go back to the form.` };
    typed.set(name, text);
  }
  return { typed };
}

function fieldText(argument: Argument, json: string): string | undefined {
  if (argument.kind === "choice") return argument.choices.find(({ value }) => value === json)?.value;
  if (argument.kind !== "string") return problemWith(argument, json) ? undefined : json;
  const value: unknown = JSON.parse(json);
  // A one-line field would drop the line breaks.
  return typeof value === "string" && !/[\r\n]/.test(value) ? value : undefined;
}

/** Looks through local references and "this or null", which is how generators write optional arguments. */
function resolve(schema: Schema, root: Schema, indirections = 0): Schema {
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const branches = asList(anyOf ?? oneOf ?? allOf)
    .map(asObject)
    .filter((branch) => branch.type !== "null");
  const inner = typeof $ref === "string" ? referent($ref, root) : branches.length === 1 && branches[0];
  if (!inner || indirections === MOST_INDIRECTIONS) return schema;
  return { ...resolve(inner, root, indirections + 1), ...own };
}

function referent(reference: string, root: Schema): Schema {
  if (!reference.startsWith("#/")) return {};
  return reference
    .slice(2)
    .split("/")
    .reduce((schema, key) => asObject(schema[key]), root);
}

function typeOf(schema: Schema): unknown {
  const types = [schema.type].flat().filter((type) => type !== "null");
  return types.length === 1 ? types[0] : undefined;
}

function kindOf(schema: Schema): Argument["kind"] {
  const type = typeOf(schema);
  return type === "string" || type === "integer" || type === "number" ? type : "json";
}

function choicesOf(schema: Schema): unknown[] {
  return typeOf(schema) === "boolean" ? [false, true] : asList(schema.enum);
}

function bare(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function asObject(value: unknown): Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Schema) : {};
}

function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
