import { expect, test } from "vitest";
import { openProtocolShop } from "./shop";

test("whatever a server prints that is not a message goes to its log, and costs no call", async () => {
  const { tollbar, fixture, newBuyer } = await openProtocolShop();
  const buyer = await newBuyer();
  const bystander = buyer.call("echo", { held: true });
  const junk = [
    "Server ready!\n",
    "no line break... ",
    "50%\r100%\r",
    "\n\r\n",
    '{"level":"info","msg":"a structured log"}\n',
    '{"id":1,"name":"a row"}\n',
    '{"unfinished": ',
    '{"id":7} and no line break ',
    '[1,2]\nnull\n{"jsonrpc":"2.0"}\n',
    "\xff\xfe is not UTF-8\n",
    "\xff and no line break",
    "\x1b[32mcolour\x1b[0m",
  ];
  for (const text of junk) {
    const { said, error } = await buyer.call(
      "print",
      { text, encoding: "latin1" },
      { signal: AbortSignal.timeout(20_000) },
    );

    expect(said ?? error, text).toBe("printed");
  }
  fixture.release();

  expect((await bystander).said).toBe("hello");
  expect(fixture.starts()).toHaveLength(1);
  expect(await tollbar.run("server", "logs", "shop")).toMatch(
    /Server ready!.*no line break.*a structured log.*not UTF-8/s,
  );
});
