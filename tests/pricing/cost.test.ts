import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR } from "../support/clock";
import { DAY, serveAtNoon, sharedGateway } from "../support/gateway";
import { addSearchShop, CENT, statusesOf, tally } from "../support/search-shop";
import { times } from "../support/times";

const gateway = sharedGateway();

test("profit is what was earned less the cost of every answered call, also after a restart", async () => {
  const { tollbar } = await serveAtNoon();
  const { name, setPrice, stranger, newBuyer } = await addSearchShop(tollbar);
  await setPrice("$0.10", "--cost", "$0.03");
  await tollbar.run("price", "set", name, "browse", "0.10", "--cost", ".002", "--free-per-day", "5");
  await tollbar.run("price", "set", name, "ping", "free", "--cost", "0,0005");
  const { key, payment_url } = (await stranger.call("search")).offer;
  await payWithPlayMoney(payment_url);
  const [paying, gifted] = [stranger.withKey(key), await newBuyer()];

  await statusesOf(paying, 2);
  await gifted.call("search");
  for (const tool of ["browse", "ping"]) await stranger.call(tool);
  for (const tool of ["search", "browse", "ping"]) await paying.call(tool, { fail: true });
  await setPrice("0.10", "--cost", "0.09");
  await tollbar.restart();

  expect(await tollbar.earnings()).toMatchObject({
    earned_micros: 200_000,
    cost_micros: 92_500,
    free_cost_micros: 2500,
    profit_micros: 107_500,
  });
  expect((await tollbar.history(gifted.issued.buyer)).calls).toMatchObject([{ cost_micros: 3 * CENT }]);
  expect(await tollbar.json("audit")).toMatchObject({ balanced: true });
});

test("at the cap on free cost the allowance gives way to the base price, across a kill, until the next day", async () => {
  const { tollbar, clock } = await serveAtNoon();
  const { setPrice, stranger, newBuyer } = await addSearchShop(tollbar, { flags: ["--free-cost-cap", "$0.02"] });
  await setPrice("0.05", "--free-per-day", "100", "--cost", "0.01");
  expect(await statusesOf(stranger, 3)).toEqual([200, 200, 402]);
  await tollbar.restart("SIGKILL");

  expect((await stranger.call("search")).offer.price_micros).toBe(5 * CENT);
  expect((await (await newBuyer()).call("search")).receipt?.charged_micros).toBe(5 * CENT);
  clock.advance(DAY);
  expect(await statusesOf(stranger, 3)).toEqual([200, 200, 402]);
  await tollbar.run("audit");
});

test("at the cap a free tool that has a cost gets 429 until midnight, and one that has none goes on", async () => {
  const { tollbar, name, setPrice, stranger } = await addSearchShop(gateway(), { flags: ["--free-cost-cap", "0.01"] });
  await tollbar.run("price", "set", name, "ping", "free");
  await setPrice("free", "--cost", "0.01");
  await stranger.call("search");
  const { status, headers } = await stranger.call("search");

  expect([status, Math.round(Number(headers["retry-after"]) / HOUR)]).toEqual([429, 12]);
  expect((await stranger.call("ping")).said).toBe("found");
  await tollbar.run("server", "set", name, "--free-cost-cap", "none");
  expect((await stranger.call("search")).said).toBe("found");
});

test("calls at once do not pass the cap, and failed ones do not count towards it", async () => {
  const { setPrice, stranger, fixture } = await addSearchShop(gateway(), { flags: ["--free-cost-cap", "0.05"] });
  await setPrice("free", "--cost", "0.01");
  await statusesOf(stranger, 6, { fail: true });

  expect(tally(await times(30, () => stranger.call("search")))).toEqual({ 200: 5, 429: 25 });
  expect(fixture.runs()).toHaveLength(11);
});

test("a buyer with free access neither fills the cap nor meets it", async () => {
  const { tollbar, setPrice, stranger } = await addSearchShop(gateway(), { flags: ["--free-cost-cap", "0.01"] });
  await setPrice("free", "--cost", "0.01");
  const colleague = stranger.withKey((await tollbar.createKey("Support team", "--discount", "free")).key);

  expect(await statusesOf(colleague, 2)).toEqual([200, 200]);
  expect(await statusesOf(stranger, 2)).toEqual([200, 429]);
  expect(await statusesOf(colleague, 1)).toEqual([200]);
});
