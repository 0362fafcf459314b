import { expect, test } from "vitest";
import { openWalletShop } from "./support/rail";

test("requests to a facilitator name Tollbar, and take compressed answers", async () => {
  const { facilitator } = await openWalletShop();

  expect(facilitator.questions[0]?.headers).toMatchObject({
    "user-agent": expect.stringMatching(/^Tollbar\/\d/),
    "accept-encoding": expect.stringContaining("gzip"),
  });
});
