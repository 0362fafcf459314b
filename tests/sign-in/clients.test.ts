import { expect, test } from "vitest";
import { offerIn } from "../clients/buying";
import { payWithPlayMoney } from "../support/checkout";
import { HOUR } from "../support/clock";
import { onLedgers } from "../support/data-folder";
import { openShop, PRICE } from "../support/shop";
import { HOSTS } from "./support/hosts";
import { Person } from "./support/person";
import { buyersOf, shopWithApp } from "./support/shop";

const CHARGED = { _meta: { "tollbar/receipt": { charged_micros: PRICE } } };

test.for(HOSTS)(
  "%s signs in, pays, refreshes with five calls in flight, and spends the same credit after both restart",
  async ([, start]) => {
    const { tollbar, app, clock } = await shopWithApp();
    const setting = { url: app.resource, folder: tollbar.folder("host"), person: new Person() };
    const first = await start(setting);
    const [unpaid = {}] = await first.call(1);
    expect(offerIn(unpaid)).not.toHaveProperty("key");
    await payWithPlayMoney(offerIn(unpaid).payment_url);
    expect(await first.call(1)).toMatchObject([CHARGED]);

    clock.advance(25 * HOUR);
    expect(await first.call(5, true)).toMatchObject(Array(5).fill(CHARGED));
    await first.close();
    await tollbar.restart();
    expect(await onLedgers(tollbar, "SELECT generation IS NOT NULL FROM connections")).toContain("1\n");

    expect(await (await start(setting)).call(1)).toMatchObject([CHARGED]);
    expect(setting.person.consents).toBe(1);
    expect(await buyersOf(tollbar)).toMatchObject([{ balance_micros: 5e6 - 7 * PRICE }]);
  },
);

test.for(HOSTS)("%s stays anonymous at the other URL, though it could sign in", async ([, start]) => {
  const { tollbar, stranger } = await openShop();
  const person = new Person();
  const host = await start({ url: stranger.url, folder: tollbar.folder("host"), person });

  const [unpaid = {}] = await host.call(1);
  expect(offerIn(unpaid).key).toMatch(/^tb_test_/);
  expect(person.consents).toBe(0);
});
