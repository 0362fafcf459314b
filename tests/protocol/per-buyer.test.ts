import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { isAlive, untilEnded } from "../support/processes";
import { ERAS, speaking } from "../support/revisions";
import { STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import { until } from "../support/until";
import { ANSWERS_ANYTHING, answersIn, converse, FORM, NAME } from "./questions";
import { inspect, openProtocolShop, type Setup } from "./shop";
import { subscribe, UPDATED, updatedUris } from "./subscribing";

const PER_BUYER = ["--isolation", "per-buyer", "--env", "NOTES_FILE={buyer_dir}/notes"];

async function perBuyerShop({ flags = [], ...setup }: Setup = {}) {
  const shop = await openProtocolShop({ ...setup, flags: [...PER_BUYER, ...flags] });
  const [ada, bob] = await Promise.all([shop.newBuyer(), shop.newBuyer()]);
  return { ...shop, ada, bob };
}

test("each buyer has its own process, TMPDIR and {buyer_dir}, whichever client it comes with", async () => {
  const { ada, bob } = await perBuyerShop();
  const [adas, bobs] = await Promise.all([inspect(ada, { note: "a" }), inspect(bob, { note: "b" })]);

  expect(bobs).toMatchObject({ memory: ["b"], onFile: "b" });
  expect(bobs.pid).not.toBe(adas.pid);
  expect(bobs.tmpdir).not.toBe(adas.tmpdir);
  expect([adas.tmpdir, bobs.tmpdir].map(existsSync)).toEqual([true, true]);
  for (const era of ERAS) {
    expect(await inspect(await speaking(era, ada))).toMatchObject({ pid: adas.pid, memory: ["a"], onFile: "a" });
  }
});

test("a buyer's first calls, all at once, start one process", async () => {
  const { ada } = await perBuyerShop();

  expect(new Set(await times(8, async () => (await inspect(ada)).pid)).size).toBe(1);
});

test("beyond --max-processes, the buyer who has been idle longest makes way", async () => {
  const { ada, bob, newBuyer } = await perBuyerShop({ flags: ["--max-processes", "2"] });
  const pids = [(await inspect(ada)).pid, (await inspect(bob)).pid];
  await inspect(ada);
  pids.push((await inspect(await newBuyer())).pid);

  expect(pids.map(isAlive)).toEqual([true, false, true]);
});

test("an idle process is reaped with its TMPDIR, and the buyer's files outlive it and Tollbar", async () => {
  const { tollbar, ada } = await perBuyerShop({ flags: ["--idle", "1"] });
  const { pid, tmpdir } = await inspect(ada, { note: "kept" });
  await untilEnded([pid]);
  await until("its TMPDIR is removed", () => !existsSync(tmpdir));
  expect(await inspect(ada)).toMatchObject({ memory: [], onFile: "kept" });

  await tollbar.restart("SIGKILL");
  expect((await inspect(ada)).onFile).toBe("kept");
});

test("guests cannot displace a paying buyer", async () => {
  const { ada, stranger, setPrice } = await perBuyerShop({ flags: ["--max-processes", "2"] });
  await setPrice("inspect", "free");
  const { pid } = await inspect(ada, { note: "mine" });
  const guests = await times(4, () => inspect(stranger));

  expect(guests.map(({ memory, onFile }) => [memory, onFile])).toEqual(Array(4).fill([[], ""]));
  expect(await inspect(ada)).toMatchObject({ pid, memory: ["mine"] });
});

test("a keyless caller is told a key to come back with, and keeps its data when it pays", async () => {
  const { stranger, setPrice } = await perBuyerShop();
  await setPrice("inspect", "free");
  const guest = await speaking(STATELESS, stranger);
  const { result } = await guest.call("inspect", { note: "mine" });
  const payment_key = result?._meta?.["tollbar/payment-key"];
  expect(result?.content?.at(-1)?.text).toContain(`payment_key ${payment_key}`);
  expect((await inspect(guest, { payment_key })).memory).toEqual(["mine"]);

  await payWithPlayMoney((await guest.call("echo", { payment_key })).offer.payment_url);
  expect(await inspect(guest, { payment_key })).toMatchObject({ memory: ["mine"], onFile: "mine" });
  expect((await inspect(guest)).memory).toEqual([]);
});

test("a guest who has paid keeps their folder when 101 other guests come, and one who has not loses it", async () => {
  const { stranger, newProspect, setPrice } = await perBuyerShop();
  await setPrice("inspect", "free");
  const [customer, passerBy] = [await newProspect(), await newProspect()];
  const customers = dirname((await inspect(customer, { note: "mine" })).tmpdir);
  const passerBys = dirname((await inspect(passerBy)).tmpdir);
  await payWithPlayMoney(customer.paymentUrl);
  // Each real guest starts a process, so all but the last are only the marks that they would leave.
  for (let guest = 0; guest < 100; guest++) writeFileSync(join(dirname(customers), "guests", `guest-${guest}`), "");
  await inspect(stranger);

  expect([customers, passerBys].map(existsSync)).toEqual([true, false]);
  expect((await inspect(customer)).onFile).toBe("mine");
});

test("a caller who has not paid starts no process for a priced call", async () => {
  const { fixture, stranger } = await perBuyerShop();

  expect((await stranger.call("echo")).status).toBe(402);
  expect(fixture.starts()).toHaveLength(1);
});

test("a question goes to the one of a buyer's calls that can answer it", async () => {
  const { fixture, ada } = await perBuyerShop();
  const unableToAnswer = times(15, () => ada.call("echo", { held: true }));
  await fixture.untilRuns(15);
  const client = await speaking(STATELESS, ada, ANSWERS_ANYTHING);
  try {
    // More than once, so that picking a call at random does not pass.
    for (let turn = 0; turn < 3; turn++) {
      expect(answersIn(await converse(client, { questions: [FORM] }, [NAME]))).toEqual([NAME]);
    }
  } finally {
    fixture.release();
    await unableToAnswer;
  }
});

test.for(ERAS)("the resource updates of a server of %s reach only their buyer", async (revision) => {
  const { ada, bob } = await perBuyerShop({ revision });
  const uris = ["note://adas", "note://bobs"];
  const adas = await subscribe(await ada.session(), uris);
  const bobs = await subscribe(await speaking(STATELESS, bob), uris);
  await ada.call("touch", { uris: ["note://adas"] });
  await bob.call("touch", { uris: ["note://bobs"] });
  await ada.call("touch", { uris: ["note://adas"] });
  await Promise.all([adas.heard(UPDATED, 1), bobs.heard(UPDATED)]);

  expect([updatedUris(adas), updatedUris(bobs)]).toEqual([["note://adas", "note://adas"], ["note://bobs"]]);
});
