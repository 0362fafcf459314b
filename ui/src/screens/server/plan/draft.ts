// A plan as it is being typed. Only the engine reads amounts and judges rules.

import type { ApiError, ErrorField, PlanDraft, PriceDraft } from "../../../api/generated";

export const MOST_RULES = 50;
export const MOST_CONDITIONS = 4;

/** The part of the editor that an error is about: a rule's position, or a row's name. */
export type Place = number | "allowance" | "base" | "cost";
export type Problem = { place: Place; text: string };

const isBlank = (text: string) => text.trim() === "";

/** `0.002` as `$0.002` and `free` as `Free`, which the engine reads back the same. */
function shownAmount(amount: string): string {
  return /^\d/.test(amount) ? `$${amount}` : amount.replace(/^./, (first) => first.toUpperCase());
}

function shownPrice({ amount, per_unit: unit }: PriceDraft): PriceDraft {
  return {
    amount: shownAmount(amount),
    per_unit: unit && { ...unit, floor: shownAmount(unit.floor), ceiling: shownAmount(unit.ceiling) },
  };
}

export function toShow({ base, rules, free_per_day, cost }: PlanDraft): PlanDraft {
  const shownRules = rules.map(({ when, price }) => ({ when, price: shownPrice(price) }));
  return { base: shownPrice(base), rules: shownRules, free_per_day, cost: shownAmount(cost) };
}

/** Drops the empty fields of each "one of" list. */
export function toSend(draft: PlanDraft): PlanDraft {
  const filled = (values: string[]) => (values.every(isBlank) ? [""] : values.filter((value) => !isBlank(value)));
  const rules = draft.rules.map(({ when, price }) => ({
    when: when.map((condition) => ({ ...condition, values: filled(condition.values) })),
    price,
  }));
  return { ...draft, rules };
}

/** Whether a field that needs something is still empty, so that a refusal would be no news. */
export function isUnfinished({ base, rules }: PlanDraft): boolean {
  const lacksAmount = ({ amount, per_unit }: PriceDraft) =>
    isBlank(amount) || (per_unit !== null && isBlank(per_unit.ceiling));
  return (
    lacksAmount(base) ||
    rules.some(({ when, price }) => lacksAmount(price) || when.some(({ values }) => values.every(isBlank)))
  );
}

export function problemOf({ message, next_step, field }: ApiError): Problem {
  return { place: placeOf(field), text: `${message} ${next_step}`.trim() };
}

function placeOf(field: ErrorField | undefined): Place {
  if (!field) return "base";
  if (field.name === "rule") return field.index;
  return field.name === "cost" ? "cost" : "allowance";
}

export function moved<Entry>(list: Entry[], from: number, to: number): Entry[] {
  return list.toSpliced(from, 1).toSpliced(to, 0, ...list.slice(from, from + 1));
}
