import { expect, test } from "vitest";
import { sharedGateway } from "../support/gateway";
import { addSearchShop } from "../support/search-shop";
import { times } from "../support/times";

const gateway = sharedGateway();

test("edits to one plan that are made at once all hold", async () => {
  const { setPrice, addRule, plan } = await addSearchShop(gateway());
  await setPrice("0.01");
  await Promise.all([
    times(16, (index) => addRule("0.05", `rows = ${index + 1}`)),
    setPrice("0.02", "--free-per-day", "7"),
    setPrice("0.02", "--cost", "0.003"),
  ]);

  const { draft } = await plan();
  expect(draft).toMatchObject({ base: { amount: "0.02" }, free_per_day: "7", cost: "0.003" });
  expect(draft.rules).toHaveLength(16);
});

test("removing the first rule many times at once removes that many rules", async () => {
  const { tollbar, name, setPrice, addRule, plan } = await addSearchShop(gateway());
  await setPrice("0.01");
  for (let rows = 1; rows <= 13; rows++) await addRule("0.05", `rows = ${rows}`);
  await times(12, () => tollbar.run("price", "remove-rule", name, "search", "1"));

  expect((await plan()).summary).toBe("$0.01 per call; $0.05 when rows is 13.");
});
