// Turns what was typed into a trial call's form into JSON text, and back.

import type { FormField } from "../../../api/generated";
import { indentJson, isJson, membersOf } from "../../../format/json";

export type Typed = ReadonlyMap<string, string>;

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const INTEGER = /^-?(0|[1-9]\d*)$/;

export function textOf(argument: FormField, typed: Typed): string {
  const text = typed.get(argument.name) ?? argument.initial;
  return argument.kind === "string" ? text : text.trim();
}

export function problemWith({ kind, required }: FormField, text: string): string | undefined {
  if (text === "") return required ? "This is required." : undefined;
  if (kind === "integer" && !INTEGER.test(text)) return "Type a whole number, such as 5.";
  if (kind === "number" && !NUMBER.test(text)) return "Type a number, such as 0.5.";
  if (kind === "json" && !isJson(text)) return 'Type JSON, such as ["a", "b"] or {"a": 1}.';
  return undefined;
}

/** The arguments as a JSON object. Empty fields are left out. */
export function toJson(all: FormField[], typed: Typed): string {
  const members = all.flatMap((argument) => {
    const text = textOf(argument, typed);
    if (text === "") return [];
    return `${JSON.stringify(argument.name)}:${argument.kind === "string" ? JSON.stringify(text) : text}`;
  });
  return indentJson(`{${members.join(",")}}`);
}

/** The reverse of `toJson`. It gives a problem rather than lose anything that the form cannot hold. */
export function fromJson(all: FormField[], json: string): { typed: Typed } | { problem: string } {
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

function fieldText(argument: FormField, json: string): string | undefined {
  if (argument.kind === "choice") return argument.choices.find(({ value }) => value === json)?.value;
  if (argument.kind !== "string") return problemWith(argument, json) ? undefined : json;
  const value: unknown = JSON.parse(json);
  // A one-line field would drop the line breaks.
  return typeof value === "string" && !/[\r\n]/.test(value) ? value : undefined;
}
