import { expect, test } from "vitest";
import { catchUp } from "../support/catch-up";
import { isAlive, untilEnded } from "../support/processes";
import { ERAS, REVISIONS, speaking } from "../support/revisions";
import { META, STATELESS } from "../support/stateless-caller";
import { times } from "../support/times";
import { ANSWERS_ANYTHING, answersIn, COMPLETION, FORM, NAME, SAMPLE } from "./questions";
import { inspect, openProtocolShop, type Setup } from "./shop";

async function exclusiveShop({ flags = [], ...setup }: Setup = {}) {
  const shop = await openProtocolShop({ ...setup, flags: ["--isolation", "exclusive", ...flags] });
  return { ...shop, buyer: await shop.newBuyer() };
}

test("each process runs one call at a time, and there are no more of them than --max-processes", async () => {
  const { fixture, buyer } = await exclusiveShop({ flags: ["--max-processes", "2"] });
  const calls = times(8, () => inspect(buyer, { held: true }));
  await fixture.untilRuns(2);
  await catchUp(buyer);
  expect(fixture.runs()).toHaveLength(2);
  fixture.release();

  const inspections = await calls;
  expect(new Set(inspections.map(({ pid }) => pid)).size).toBe(2);
  expect(inspections.map(({ mostAtOnce }) => mostAtOnce)).toEqual(Array(8).fill(1));
});

test.for(ERAS)(
  "the logs of a server of %s reach only their caller, from the level that it asked for",
  async (revision) => {
    const { fixture, buyer } = await exclusiveShop({ revision });
    const [chatty, terse, stateless] = [await buyer.session(), await buyer.session(), await speaking(STATELESS, buyer)];
    await chatty.request("logging/setLevel", { level: "debug" });
    await terse.request("logging/setLevel", { level: "warning" });
    const calls = Promise.all([
      chatty.call("log", { text: "a", held: true }),
      terse.call("log", { text: "b", held: true }),
      stateless.call("log", { text: "c", held: true }, { meta: { [`${META}logLevel`]: "error" } }),
      stateless.call("log", { text: "d", held: true }),
    ]);
    await fixture.untilRuns(4);
    fixture.release();

    expect((await calls).map(({ logs }) => logs)).toEqual([["debug a", "error a"], ["error b"], ["error c"], []]);
  },
);

test("sampling and elicitation reach only their caller, whose answer alone counts", async () => {
  const { buyer, newBuyer } = await exclusiveShop();
  const ada = await buyer.session("2025-11-25", ANSWERS_ANYTHING);
  const bob = await (await newBuyer()).session("2025-11-25", ANSWERS_ANYTHING);
  const adas = await ada.stream("tools/call", { name: "ask", arguments: { questions: [FORM] } });
  const bobs = await bob.stream("tools/call", { name: "ask", arguments: { questions: [SAMPLE] } });
  const [form, sample] = [await adas.heard(FORM.method), await bobs.heard(SAMPLE.method)];
  await bob.respond(form.id, { action: "decline" });
  await bob.respond(sample.id, COMPLETION);
  await ada.respond(form.id, NAME);

  expect([answersIn(await adas.ended()), answersIn(await bobs.ended())]).toEqual([[NAME], [COMPLETION]]);
  expect(adas.soFar.messages).toMatchObject([FORM, { id: 1 }]);
  expect(bobs.soFar.messages).toMatchObject([SAMPLE, { id: 1 }]);
});

test("a server that keeps to the first revision it hears speaks each buyer's own, even with room for one process", async () => {
  const { buyer } = await exclusiveShop({ revision: "any", flags: ["--max-processes", "1"] });
  const clients = await Promise.all(REVISIONS.map((revision) => speaking(revision, buyer)));
  const inspections = await Promise.all(clients.map((client) => inspect(client)));

  expect(inspections.map(({ revision }) => revision)).toEqual(REVISIONS);
  expect(inspections.filter(({ pid }) => isAlive(pid))).toHaveLength(1);
});

test("a process is used again, but never after its call timed out", async () => {
  const { buyer } = await exclusiveShop({ flags: ["--timeout", "2"] });
  const { pid } = await inspect(buyer);
  expect((await inspect(buyer)).pid).toBe(pid);

  expect((await buyer.call("log", { held: true })).error?.message).toContain("timed out");
  expect((await inspect(buyer)).pid).not.toBe(pid);
  await untilEnded([pid]);
  expect(await buyer.callsCharged()).toBe(3);
});

test("a process that crashes fails its own call alone, and is replaced", async () => {
  const { fixture, buyer } = await exclusiveShop({ flags: ["--max-processes", "2"] });
  const { pid } = await inspect(buyer);
  const doomed = buyer.call("echo", { held: true });
  await fixture.untilRuns(2);
  const bystander = buyer.call("echo", { held: true });
  await fixture.untilRuns(3);
  process.kill(pid, "SIGKILL");

  expect((await doomed).error?.message).toContain("Nothing was charged");
  expect((await buyer.call("echo")).said).toBe("hello");
  fixture.release();
  expect((await bystander).said).toBe("hello");
});
