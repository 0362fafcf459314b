// The ways in which a condition can test each kind of argument.

import type { ArgumentView, Condition, Operator } from "../../../api/generated";

type Comparison = { label: string; length: boolean; operator: Operator; several: boolean };

const SIGNS: [Operator, string][] = [
  [">", ">"],
  [">=", "≥"],
  ["<", "<"],
  ["<=", "≤"],
  ["=", "="],
  ["!=", "≠"],
];

const ofValue = (label: string, operator: Operator, several = false) => ({ label, length: false, operator, several });

const ORDER = SIGNS.slice(0, 4).map(([operator, sign]) => ofValue(sign, operator));
const EQUALITY = [ofValue("is", "="), ofValue("is not", "!=")];
const MEMBERSHIP = [ofValue("is one of", "=", true), ofValue("is none of", "!=", true)];
const LENGTH = SIGNS.map(([operator, sign]) => ({ ...ofValue(`length ${sign}`, operator), length: true }));

const EVERY: Comparison[] = [...ORDER, ...EQUALITY, ...MEMBERSHIP, ...LENGTH];

/** The likeliest comes first. An argument that the schema has lost keeps them all. */
export function comparisonsFor(argument: ArgumentView | undefined): Comparison[] {
  switch (argument?.kind) {
    case "number":
      return [...ORDER, ...EQUALITY, ...MEMBERSHIP];
    case "text":
      return argument.choices.length > 0
        ? [...EQUALITY, ...MEMBERSHIP, ...LENGTH]
        : [...LENGTH, ...EQUALITY, ...MEMBERSHIP];
    case "boolean":
      return EQUALITY;
    case "list":
      return LENGTH;
    default:
      return EVERY;
  }
}

export function comparisonOf({ length, operator, values }: Condition): Comparison {
  const several = values.length > 1;
  const known = EVERY.find((one) => one.length === length && one.operator === operator && one.several === several);
  // The command line can also say "the length is one of".
  return known ?? { label: `${length ? "length " : ""}${operator}`, length, operator, several };
}

/** The values to pick from. Empty when they must be typed. */
export function choicesFor(argument: ArgumentView | undefined, { length, operator }: Condition): string[] {
  if (!argument || length || (operator !== "=" && operator !== "!=")) return [];
  return argument.kind === "boolean" ? ["true", "false"] : argument.choices;
}

/** Keeps the typed value where it still means something. */
export function compared(condition: Condition, comparison: Comparison, argument?: ArgumentView): Condition {
  const { length, operator, several } = comparison;
  const changed = { ...condition, length, operator };
  const choices = choicesFor(argument, changed);
  const kept = length === condition.length ? condition.values : [];
  const [first = choices[0] ?? "", ...rest] = kept.filter((value) => choices.length === 0 || choices.includes(value));
  return { ...changed, values: several ? [first, ...(rest.length > 0 ? rest : [""])] : [first] };
}

export function conditionOn(argument: ArgumentView): Condition {
  const blank: Condition = { argument: argument.name, length: false, operator: "=", values: [] };
  return compared(blank, comparisonsFor(argument)[0] ?? comparisonOf(blank), argument);
}
