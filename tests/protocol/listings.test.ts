import { expect, test } from "vitest";
import { ERAS, speaking } from "../support/revisions";
import { PRICE } from "../support/shop";
import { STATELESS } from "../support/stateless-caller";
import { until } from "../support/until";
import { openProtocolShop } from "./shop";

const LISTS = [
  ["tools/list", "tools", "echo", "Repeats.", "interrupt"],
  ["resources/list", "resources", "menu", "Today's menu.", "secret"],
  ["resources/templates/list", "resourceTemplates", "note", "One note.", "note"],
  ["prompts/list", "prompts", "greet", "Says hello.", "echo"],
] as const;

test.for(ERAS)(
  "listings of a server of %s carry prices, follow its paging and keep unknown fields",
  async (revision) => {
    const { stranger } = await openProtocolShop({ revision });
    for (const era of ERAS) {
      const client = await speaking(era, stranger);
      for (const [method, field, name, description, onLastPage] of LISTS) {
        const { result } = await client.request(method);
        const priced = expect.objectContaining({
          name,
          description: expect.stringMatching(new RegExp(`^${description}.*\\$0\\.01`, "s")),
          _meta: {
            "vendor/shelf": 7,
            "tollbar/price": {
              price_micros: PRICE,
              max_price_micros: PRICE,
              currency: "USD",
              summary: expect.stringContaining("$0.01"),
            },
          },
          "x-unknown-to-sdks": { kept: true },
        });

        expect(result).toHaveProperty(
          field,
          expect.arrayContaining([priced, expect.objectContaining({ name: onLastPage })]),
        );
        expect(result).not.toHaveProperty("nextCursor");
      }
    }
  },
);

test("a free tool is listed with its own description, and a price of nothing", async () => {
  const { stranger, setPrice } = await openProtocolShop({ price: null });
  await setPrice("echo", "free");

  expect(await stranger.tools()).toMatchObject([
    { name: "echo", description: "Repeats.", _meta: { "tollbar/price": { price_micros: 0 } } },
  ]);
});

test.for(ERAS)("a tool that a server of %s adds later stays hidden, and is flagged", async (revision) => {
  const { tollbar, stranger, setPrice, priceOf } = await openProtocolShop({ revision, price: "free" });
  await stranger.call("grow");

  expect(await until("the tool is known", () => priceOf("newcomer"))).toMatchObject({ is_new: true });
  expect(await tollbar.run("price", "list", "shop")).toMatch(/newcomer +hidden \(new\)/);
  expect(await stranger.toolNames()).not.toContain("newcomer");
  expect((await stranger.call("newcomer")).error?.code).toBe(-32602);

  await setPrice("newcomer", "free");
  expect((await stranger.call("newcomer")).said).toBe("new here");
  expect(await priceOf("newcomer")).toMatchObject({ is_new: false });
});

test("a changed schema is flagged until the price is set again", async () => {
  const { tollbar, stranger, setPrice, priceOf } = await openProtocolShop({ price: "free" });
  await stranger.call("reshape", { name: "echo" });
  await until("the change is flagged", async () => (await priceOf("echo"))?.schema_changed);

  expect((await tollbar.run("price", "list", "shop")).match(/\w+ +free \(schema changed\)/g)).toEqual([
    expect.stringMatching(/^echo /),
  ]);
  await setPrice("echo", "free");
  expect(await priceOf("echo")).toMatchObject({ schema_changed: false });
});

test("tasks are not advertised, asked for or sold", async () => {
  const { fixture, newBuyer } = await openProtocolShop();
  const buyer = await newBuyer();
  const stateless = await speaking(STATELESS, buyer);
  for (const { result } of [await buyer.initialize("2025-11-25"), await stateless.request("server/discover")]) {
    expect(Object.keys(result?.capabilities ?? {}).sort()).toEqual([
      "completions",
      "logging",
      "prompts",
      "resources",
      "tools",
    ]);
  }
  expect((await buyer.tools()).find(({ name }) => name === "verbatim")).toHaveProperty(
    "execution.taskSupport",
    "forbidden",
  );

  const task = { resultType: "task", taskId: "1" };
  const reply = await buyer.request("tools/call", { name: "verbatim", arguments: { result: task }, task: { ttl: 1 } });
  expect(fixture.runs()).toEqual([{ name: "verbatim", arguments: { result: task } }]);
  expect(reply.error?.message).toContain("Nothing was charged");
  expect(await buyer.callsCharged()).toBe(0);
});
