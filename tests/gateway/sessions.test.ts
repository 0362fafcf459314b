import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { addShop, openShop, PRICE } from "../support/shop";
import { tampered } from "../support/tampered";

test("each revision from 2025-03-26 to 2025-11-25 is agreed to and sold over", async () => {
  const buyer = await (await openShop()).newBuyer();
  for (const revision of ["2025-03-26", "2025-06-18", "2025-11-25"]) {
    expect((await buyer.initialize(revision)).result?.protocolVersion).toBe(revision);
    expect((await (await buyer.session(revision)).call("echo")).receipt?.charged_micros).toBe(PRICE);
  }
});

test("an unknown revision is met with a known one in the handshake, and refused in a header", async () => {
  const { stranger } = await openShop();

  expect((await stranger.initialize("1999-01-01")).result?.protocolVersion).toBe("2025-11-25");
  expect((await stranger.with({ "mcp-protocol-version": "1999-01-01" }).request("ping")).status).toBe(400);
});

test("a session and its link outlive a restart, so that a plain retry works", async () => {
  const { tollbar, stranger } = await openShop();
  const session = await stranger.session();
  const { payment_url } = (await session.call("echo")).offer;
  await tollbar.restart("SIGKILL");
  await payWithPlayMoney(payment_url, "1");
  await tollbar.restart();

  expect((await session.call("echo")).receipt?.balance_micros).toBe(1_000_000 - PRICE);
});

test("a forged session, or another server's, gets 404", async () => {
  const { tollbar, stranger } = await openShop();
  const other = await addShop(tollbar, "other");
  const session = await stranger.session();
  const forged = session.with({ "mcp-session-id": tampered(`${session.headers["mcp-session-id"]}`) });

  expect((await forged.call("echo")).status).toBe(404);
  expect((await session.at(other.stranger.url).call("echo")).status).toBe(404);
});
