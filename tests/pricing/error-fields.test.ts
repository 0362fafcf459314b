import { expect, test } from "vitest";
import type { PlanDraft, RuleDraft } from "../../ui/src/api/generated";
import { control } from "../support/control";
import { openShop } from "../support/shop";

const price = (amount: string) => ({ amount, per_unit: null });
const rule = (argument: string, amount = "0.05"): RuleDraft => ({
  when: [{ argument, length: false, operator: "=", values: ["dear"] }],
  price: price(amount),
});

test("a plan's error has a code, and names the field at fault", async () => {
  const { tollbar } = await openShop();
  async function errorOf(change: Partial<PlanDraft>) {
    const draft = { base: price("0.01"), rules: [], free_per_day: "", cost: "", ...change };
    const item = { kind: "tool", name: "echo" } as const;
    const { Err } = await control(tollbar, "plan_try", { server: "shop", item, draft, time_zone: null });
    return [Err?.code, Err?.field];
  }

  const secondRule = { name: "rule", index: 1 };
  expect(await errorOf({ base: price("cheap") })).toEqual(["invalid_input", undefined]);
  expect(await errorOf({ cost: "little" })).toEqual(["invalid_input", { name: "cost" }]);
  expect(await errorOf({ free_per_day: "some" })).toEqual(["invalid_input", { name: "free_per_day" }]);
  expect(await errorOf({ rules: [rule("text"), rule("text", "much")] })).toEqual(["invalid_input", secondRule]);
  expect(await errorOf({ rules: [rule("text"), rule("nothing")] })).toEqual(["invalid_input", secondRule]);
  expect(await errorOf({ rules: [rule("text"), rule("text")] })).toEqual(["shadowed_rule", secondRule]);
});
