import { expect, test } from "vitest";
import type { EarningsReport } from "../../ui/src/api/generated";
import { serveAtNoon } from "../support/gateway";
import { addShop } from "../support/shop";

test("a call that Tollbar turns away is a refusal with its buyer, and no error of the tool's", async () => {
  const { tollbar, stranger, newBuyer } = await addShop((await serveAtNoon()).tollbar, "shop");
  const [capped, revoked, blocked, careful] = [await newBuyer(), await newBuyer(), await newBuyer(), await newBuyer()];
  await tollbar.run("buyer", "set", capped.issued.buyer, "--daily-cap", "0.001");
  await tollbar.run("key", "revoke", revoked.issued.key_id);
  await tollbar.run("buyer", "block", blocked.issued.buyer);
  for (const buyer of [capped, revoked, blocked]) await buyer.call("echo");
  await stranger.call("echo", { payment_key: revoked.issued.key });
  await careful.with({ "tollbar-max-price-micros": "1" }).call("echo");
  await careful.call("fail");

  const refused = [capped, revoked, blocked, revoked, careful].map(({ issued }) => ["refused", issued.buyer]);
  const rows = (await tollbar.feed()).map(({ outcome, buyer_id }) => [outcome, buyer_id]);
  expect(rows).toEqual([...refused, ["failed", careful.issued.buyer]]);
  expect((await tollbar.json<EarningsReport>("earnings", "--by", "tool")).total.failed_calls).toBe(1);
});

test("a cap that a running call only holds means a short wait, and one that is spent a wait until midnight", async () => {
  const { tollbar, fixture, newBuyer } = await addShop((await serveAtNoon()).tollbar, "shop");
  const buyer = await newBuyer();
  await tollbar.run("buyer", "set", buyer.issued.buyer, "--daily-cap", "0.01");
  const running = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);

  expect(await buyer.call("echo")).toMatchObject({ status: 429, headers: { "retry-after": "5" } });
  fixture.release();
  await running;
  expect(Number((await buyer.call("echo")).headers["retry-after"])).toBeGreaterThan(3600);
});
