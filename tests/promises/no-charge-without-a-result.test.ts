import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { until } from "../support/until";

test.for([
  { failure: "an isError result", tool: "fail", says: /it went wrong/ },
  { failure: "rejected arguments", tool: "reject", says: /those arguments will not do/ },
  { failure: "a tool that does not exist", tool: "nonesuch", says: /unknown tool/i },
  { failure: "a timeout", tool: "echo", args: { held: true }, flags: ["--timeout", "1"], says: /timed out/ },
  { failure: "a crashed server", tool: "crash", says: /exited/ },
])("no charge without a result: $failure costs nothing and shows as a failure", async ({ tool, args, flags, says }) => {
  const { tollbar, newBuyer } = await openShop({ flags });
  const buyer = await newBuyer("0.01");
  const reply = await buyer.call(tool, args);

  expect(reply.text).toMatch(says);
  expect(reply.receipt).toBeUndefined();
  expect(await tollbar.earnings()).toMatchObject({ paid_calls: 0, charged_micros: 0 });
  expect(await tollbar.feed()).toMatchObject([{ name: tool, outcome: "failed" }]);
  // The buyer had credit for one call only, so this shows that the hold was let go.
  expect((await buyer.call("echo")).receipt?.balance_micros).toBe(0);
});

test("no charge without a result: an answer that comes after the timeout costs nothing", async () => {
  const { fixture, newBuyer } = await openShop({ flags: ["--timeout", "1"] });
  const buyer = await newBuyer();
  await buyer.call("echo", { text: "late", held: true });
  await until("the server is told", () => fixture.received().some((line) => line.includes("notifications/cancelled")));
  fixture.release();

  expect((await buyer.call("echo", { text: "next", held: true })).said).toBe("next");
  expect(await buyer.callsCharged()).toBe(1);
});

test("no charge without a result: a call cut short by kill -9 costs nothing and is not sent again", async () => {
  const { tollbar, fixture, newBuyer } = await openShop();
  const buyer = await newBuyer();
  const cutOff = expect(buyer.call("echo", { held: true })).rejects.toThrow();
  await fixture.untilRuns(1);
  await tollbar.restart("SIGKILL");
  await cutOff;

  expect(await buyer.callsCharged()).toBe(0);
  expect(fixture.runs()).toHaveLength(1);
});

test("no charge without a result: a stopped server neither charges nor asks for payment", async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  const buyer = await newBuyer();
  await tollbar.run("server", "stop", "shop");

  expect((await buyer.call("echo")).status).toBe(503);
  expect((await stranger.call("echo")).status).toBe(503);
  expect(await buyer.callsCharged()).toBe(0);
});
