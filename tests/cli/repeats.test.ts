import { expect, test } from "vitest";
import { control } from "../support/control";
import { openShop } from "../support/shop";
import { times } from "../support/times";

const mode = "test";

test("an action that is repeated with its token, at once or later, is done once and gets the same answer", async () => {
  const { tollbar } = await openShop();

  const issue = (action_token: string) =>
    control(tollbar, "key_create", { mode, label: "partner", credit: "1", servers: [], action_token });
  const [first, ...repeats] = [...(await times(4, () => issue("first"))), await issue("first")];

  expect(first?.Ok?.key).toMatch(/^tb_/);
  for (const repeat of repeats) expect(repeat).toEqual(first);
  expect(await tollbar.json("buyer", "list")).toHaveLength(1);
  expect((await issue("second")).Ok?.key).not.toBe(first?.Ok?.key);
});

test("a failed action can be tried again under its token, and a used token fits no other action", async () => {
  const { tollbar } = await openShop();
  const give = (amount: string) =>
    control(tollbar, "buyer_credit", { mode, buyer: "late", amount, action_token: "gift" });
  expect((await give("1")).Err?.code).toBe("not_found");
  await tollbar.createKey("late");
  for (let time = 0; time < 2; time++) expect((await give("1")).Ok).toBeDefined();

  expect((await give("2")).Err?.message).toContain("another action");
  expect(await tollbar.balance("late")).toBe(1_000_000);
});
