import { expect, test } from "vitest";
import type { Trial } from "../../ui/src/api/generated";
import { ECHO, ONE_SALE, sellEverything } from "./everything";

test("rmcp, the client inside `tollbar try`, gets an offer, pays, and gets the result", async () => {
  const { tollbar } = await sellEverything();
  const trial = await tollbar.json<Trial>("try", "sold", ECHO.name, JSON.stringify(ECHO.arguments));

  expect(trial).toMatchObject({ succeeded: true, result: "Echo: hi", charged_micros: ONE_SALE.earned_micros });
  expect(trial.steps.map(({ kind }) => kind)).toContain("offer");
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});
