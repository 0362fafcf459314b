import { expect, test } from "vitest";
import type { ArgumentView, Condition, PlanDraft } from "../../../api/generated";
import { compared, comparisonOf, conditionOn } from "./comparisons";
import { isUnfinished, moved, problemOf, toSend, toShow } from "./draft";

const argument = (kind: ArgumentView["kind"], ...choices: string[]): ArgumentView => ({
  name: "it",
  kind,
  choices,
  default: null,
  dearest_when_absent: false,
});

const condition = (...values: string[]): Condition => ({ argument: "it", length: false, operator: "=", values });

const planWith = (when: Condition, amount = "0.05"): PlanDraft => ({
  base: { amount: "free", per_unit: null },
  rules: [{ when: [when], price: { amount, per_unit: null } }],
  free_per_day: "",
  cost: "",
});

test("a new condition starts with the test that suits its argument", () => {
  const all = [argument("number"), argument("text"), argument("text", "day"), argument("boolean"), argument("list")];
  const started = all.map(conditionOn).map((one) => `${comparisonOf(one).label} ${one.values}`.trim());
  expect(started).toEqual([">", "length >", "is day", "is true", "length >"]);
});

test("going from one value to several and back keeps the first", () => {
  const several = compared(condition("csv"), comparisonOf(condition("a", "b")));
  expect(comparisonOf(several).label).toBe("is one of");
  expect(compared(several, comparisonOf(condition("a"))).values).toEqual(["csv"]);
});

test("the empty fields of a list are not sent", () => {
  expect(toSend(planWith(condition("csv", " ", "json", "")))).toEqual(planWith(condition("csv", "json")));
});

test("a plan is unfinished while a value or an amount is empty", () => {
  const plans = [planWith(condition("a")), planWith(condition("", "")), planWith(condition("a"), "")];
  expect(plans.map(isUnfinished)).toEqual([false, true, true]);
});

test("saved amounts are shown with their sign, and an empty cost stays empty", () => {
  const shown = toShow(planWith(condition("1")));
  expect([shown.base.amount, shown.rules[0]?.price.amount, shown.cost]).toEqual(["Free", "$0.05", ""]);
});

test.each([
  [{ name: "rule", index: 11 }, 11],
  [{ name: "cost" }, "cost"],
  [{ name: "free_per_day" }, "allowance"],
  [undefined, "base"],
] as const)("an error in the field %j belongs at %s, whatever it says", (field, place) => {
  const message = "Rule 3: The cost is not a number of free calls.";
  expect(problemOf({ code: "invalid_input", message, next_step: "", field })).toEqual({ place, text: message });
});

test("a rule moves either way", () => {
  expect([moved([1, 2, 3], 0, 1), moved([1, 2, 3], 2, 1)]).toEqual([
    [2, 1, 3],
    [1, 3, 2],
  ]);
});
