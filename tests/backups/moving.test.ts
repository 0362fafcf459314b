import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { send } from "../support/http";
import { untilEnded } from "../support/processes";
import { Provider } from "../support/provider";
import { openShop, PRICE } from "../support/shop";
import { times } from "../support/times";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { backUp, PASSPHRASE, pauseOf, restore, takeOver } from "./support";

const MOVE = { move: true, passphrase: PASSPHRASE };

test("a move finishes the calls in flight, and takes their charges along", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const calls = times(3, () => buyer.call("echo", { held: true }));
  await fixture.untilRuns(3);
  const moving = backUp(tollbar, { move: true });
  const isHealthy = () =>
    send(`${tollbar.origin}/health`).then(
      ({ status }) => status === 200,
      () => false,
    );
  await until("it takes no more calls", async () => !(await isHealthy()));
  fixture.release();

  expect((await calls).map(({ receipt }) => receipt?.charged_micros)).toEqual([PRICE, PRICE, PRICE]);
  const { target } = await takeOver(tollbar, (await moving).path);
  expect(await target.balance(buyer.issued.buyer)).toBe(1e6 - 3 * PRICE);
  await target.run("audit");
});

test("a moved Tollbar sells nothing, takes no webhook and changes nothing, also after a restart", async () => {
  const { tollbar, fixture, newBuyer, newProspect } = await openShop();
  const [provider, buyer] = [await Provider.connect(tollbar), await newBuyer()];
  const payment = await provider.collect((await newProspect()).paymentUrl);
  const { path } = await backUp(tollbar, { move: true });
  await untilEnded(fixture.starts().map(({ pid }) => pid));

  const expectNoChanges = async () => {
    for (const words of [
      ["key", "create", "eve"],
      ["buyer", "credit", buyer.issued.buyer, "1"],
      ["price", "set", "shop", "echo", "1"],
      ["server", "start", "shop"],
      ["resume"],
    ]) {
      expect(await tollbar.refusal(...words), words.join(" ")).toContain("moved");
    }
    expect(await tollbar.earnings()).toMatchObject({ paid_calls: 0, received_micros: 0 });
  };
  expect((await buyer.call("echo")).text).toContain("paused");
  expect(await provider.report(payment)).toBe(503);
  await expectNoChanges();

  await tollbar.owner.end("SIGKILL");
  expect(await tollbar.refusal("serve", "--port", "0")).toContain(path);
  await expectNoChanges();
  expect(fixture.starts()).toHaveLength(1);
});

test("keys, balances, sessions, open links, checkouts and idempotency keys work after a move", async () => {
  const { tollbar, fixture, stranger, newBuyer, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const [buyer, revoked, withLink, atCheckout] = [
    await newBuyer(),
    await newBuyer(),
    await newProspect(),
    await newProspect(),
  ];
  await tollbar.run("key", "revoke", revoked.issued.key_id);
  const payment = await provider.collect(atCheckout.paymentUrl);
  const session = await stranger.session();
  await payWithPlayMoney((await session.call("echo")).offer.payment_url);
  const careful = buyer.with({ "idempotency-key": "order-1" });
  const first = await careful.call("unique");

  const { target, restored } = await takeOver(tollbar, (await backUp(tollbar, MOVE)).path, PASSPHRASE);
  expect(restored).toMatchObject({ pause: null, left_out: [] });

  expect((await careful.call("unique")).said).toBe(first.said);
  expect(fixture.runs()).toHaveLength(1);
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(1e6 - 2 * PRICE);
  expect((await revoked.call("echo")).status).toBe(401);
  await payWithPlayMoney(withLink.paymentUrl);
  expect(await provider.report(payment)).toBe(200);
  for (const payer of [withLink, atCheckout, session]) {
    expect((await payer.call("echo")).receipt?.balance_micros).toBe(5e6 - PRICE);
  }
  await target.run("audit");
});

test("a move's file that is restored a second time starts paused, and rewinds nothing", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const { path } = await backUp(tollbar, { move: true });
  const { target } = await takeOver(tollbar, path);
  await buyer.call("echo");
  await target.owner.end("SIGTERM");

  expect((await restore(target, path)).pause).toMatchObject({ moved: false });
  expect(await target.balance(buyer.issued.buyer)).toBe(1e6 - PRICE);
});

test("a Tollbar can move back, with what it sold while it was away", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const { target } = await takeOver(tollbar, (await backUp(tollbar, { move: true })).path);
  await buyer.call("echo");
  const { path } = await backUp(target, { move: true });
  await target.owner.end("SIGTERM");

  await restore(tollbar, path);
  await tollbar.run("resume");
  await tollbar.serve();
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(1e6 - 2 * PRICE);
});

test("after a move that fails, it goes on selling", async () => {
  const { tollbar, newProspect } = await openShop();
  const [provider, buyer] = [await Provider.connect(tollbar), await newProspect()];
  writeFileSync(join(tollbar.home, "file"), "");

  expect(await tollbar.refusal("backup", "file/move.tar", "--move")).toContain("move.tar");
  expect(await pauseOf(tollbar)).toBeNull();
  await provider.pay(buyer.paymentUrl);
  expect((await buyer.call("echo")).receipt?.charged_micros).toBe(PRICE);
});

test("a move that is given up is undone by resume --force", async () => {
  const { tollbar, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await backUp(tollbar, { move: true });
  await tollbar.run("resume", "--force");

  expect((await buyer.call("echo")).receipt?.charged_micros).toBe(PRICE);
});

test("a restore that is still paused cannot be moved", async () => {
  const tollbar = Tollbar.forTest();
  await restore(tollbar, (await backUp(tollbar)).path);

  expect(await tollbar.refusal("backup", "move.tar", "--move")).toContain("Resume it");
});
