import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, test, vi } from "vitest";
import { SDKS, stdioCommand } from "../real-servers/sdk-servers";
import { buyInSession, buyWithPaymentKey, paidResult, sales, sell } from "./buying";
import { connectSdk1, connectSdk2, HANDSHAKE, STATELESS } from "./connect";

const GREET = { name: "greet", arguments: {} };
const CAN_ANSWER = { capabilities: { elicitation: {} } };

const userNamedAda = () => vi.fn(() => ({ action: "accept" as const, content: { name: "Ada" } }));

test("a 2026-07-28 client answers an older exclusive server's elicitation, and pays once", async () => {
  const { tollbar, url, revision } = await sell(["--isolation", "exclusive", "--", ...stdioCommand(SDKS.typescript1)]);
  const [client, user] = [await connectSdk2(url, STATELESS, CAN_ANSWER), userNamedAda()];
  client.setRequestHandler("elicitation/create", user);

  expect(await revision()).toBe(HANDSHAKE);
  expect(await buyWithPaymentKey(client, GREET)).toMatchObject(paidResult("Hello, Ada!"));
  expect(user).toHaveBeenCalledOnce();
  expect(await tollbar.earnings()).toMatchObject(sales(1));
});

test("an older client answers a 2026-07-28 server's elicitation, and pays once", async () => {
  const { tollbar, url, revision } = await sell(["--", ...stdioCommand(SDKS.python2)]);
  const [client, user] = [await connectSdk1(url, CAN_ANSWER), userNamedAda()];
  client.setRequestHandler(ElicitRequestSchema, user);

  expect(await revision()).toBe(STATELESS);
  expect(await buyInSession(client, GREET)).toMatchObject(paidResult("Hello, Ada!"));
  expect(user).toHaveBeenCalledOnce();
  expect(await tollbar.earnings()).toMatchObject(sales(1));
});
