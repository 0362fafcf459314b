import { expect, test } from "vitest";
import { ERAS, speaking } from "../support/revisions";
import { META } from "../support/stateless-caller";
import { ANSWERS_ANYTHING, answersIn, FORM, SAMPLE } from "./questions";
import { openProtocolShop } from "./shop";

test.for(ERAS)("a shared process's logs and questions reach no buyer of %s, since they name no call", async (era) => {
  const { tollbar, fixture, newBuyer } = await openProtocolShop();
  const client = await speaking(era, await newBuyer(), ANSWERS_ANYTHING);
  const logged = await client.call("log", { text: "unowned" }, { meta: { [`${META}logLevel`]: "debug" } });
  const asked = await client.call("ask", { questions: [FORM, SAMPLE] });

  expect([logged.said, logged.logs]).toEqual(["logged", []]);
  expect(await tollbar.run("server", "logs", "shop")).toContain("error unowned");
  expect(asked.messages).toHaveLength(1);
  expect(answersIn(asked)).toMatchObject(Array(2).fill({ error: { code: -32601 } }));
  expect(fixture.paramsOf("initialize").map(({ capabilities }) => capabilities)).toEqual([{}]);
});

test("a shared HTTP server's logs reach the buyer on whose call's stream they came", async () => {
  const { fixture, newBuyer } = await openProtocolShop({ transport: "http" });
  const buyer = await newBuyer();
  const calls = ["a", "b"].map(async (text) => {
    const session = await buyer.session();
    await session.request("logging/setLevel", { level: "debug" });
    return (await session.call("log", { text, held: true })).logs;
  });
  await fixture.untilRuns(2);
  fixture.release();

  expect(await Promise.all(calls)).toEqual([
    ["debug a", "error a"],
    ["debug b", "error b"],
  ]);
});
