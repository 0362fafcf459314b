import { expect, test } from "vitest";
import { actionSender } from "./actions";

const succeed = async (token: string) => token;
const fail = (token: string) => Promise.reject(token);

test("an action that is still running shares its token, and a later one gets its own", async () => {
  const send = actionSender();
  const [first, second] = await Promise.all([send("give $1", succeed), send("give $1", succeed)]);

  expect(second).toBe(first);
  expect(await send("give $1", succeed)).not.toBe(first);
});

test("an action that another has followed is not repeated by doing it again", async () => {
  const send = actionSender();
  const tokens = await Promise.all(["start", "stop", "start"].map((key) => send(key, succeed)));

  expect(new Set(tokens).size).toBe(3);
});

test("a failed action keeps its token for a second try in the same dialog only", async () => {
  const [send, sendElsewhere] = [actionSender(), actionSender()];
  const token = await send("refund $1", fail).catch(String);

  expect(await sendElsewhere("refund $1", succeed)).not.toBe(token);
  expect(await send("refund $1", succeed)).toBe(token);
  expect(await send("refund $1", succeed)).not.toBe(token);
});
