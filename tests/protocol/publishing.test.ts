import { expect, test } from "vitest";
import { fixtureGrant } from "../support/publish";
import { openProtocolShop } from "./shop";

const PER_BUYER = ["--isolation", "per-buyer"];
const OWN_FILES = [...PER_BUYER, "--env", "NOTES_FILE={buyer_dir}/notes"];

async function unpublishedShop(flags: string[]) {
  const shop = await openProtocolShop({ flags, price: null });
  const publish = (answers: string) =>
    shop.tollbar.attempt(
      "publish",
      "server",
      "shop",
      ...fixtureGrant(shop.tollbar, "shop"),
      ...answers.split(" ").filter(Boolean),
    );
  return { ...shop, publish };
}

test.for<[string, string[], Record<string, string>, string]>([
  [
    "a shared server is published only if it remembers nothing",
    [],
    { "": "--remembers", "--remembers yes": "per-buyer", "--remembers no --keeps memory": "--keeps" },
    "--remembers no",
  ],
  [
    "an exclusive server is published only if it remembers nothing",
    ["--isolation", "exclusive"],
    { "--remembers yes --keeps memory": "per-buyer" },
    "--remembers no",
  ],
  [
    "a per-buyer server with no {buyer_dir} may remember only in memory",
    PER_BUYER,
    { "--remembers yes": "--keeps", "--remembers yes --keeps files": "{buyer_dir}" },
    "--remembers yes --keeps memory",
  ],
  [
    "a per-buyer server with {buyer_dir} may remember in files, but not elsewhere",
    OWN_FILES,
    { "--remembers yes --keeps elsewhere": "cannot keep buyers apart" },
    "--remembers yes",
  ],
])("%s", async ([, flags, refusals, accepted]) => {
  const { tollbar, publish } = await unpublishedShop(flags);
  for (const [answers, advice] of Object.entries(refusals)) {
    expect.soft(await publish(answers), answers).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
  }
  expect((await tollbar.server("shop"))?.published).toBe(false);

  expect((await publish(accepted)).code).toBe(0);
  expect((await tollbar.server("shop"))?.published).toBe(true);
});

test("server set cannot take a process away from each buyer until the server is unpublished", async () => {
  const { tollbar, publish } = await unpublishedShop(PER_BUYER);
  await publish("--remembers yes --keeps memory");
  const isolate = async (isolation: string) =>
    (await tollbar.attempt("server", "set", "shop", "--isolation", isolation)).code;

  expect([await isolate("shared"), await isolate("exclusive")]).toEqual([1, 1]);
  expect(await tollbar.server("shop")).toMatchObject({ isolation: "per-buyer", published: true, state: "running" });
  await tollbar.run("unpublish", "server", "shop");
  expect(await isolate("shared")).toBe(0);
});

test("server set cannot take {buyer_dir} away from a published server that keeps files", async () => {
  const { tollbar, fixture, publish } = await unpublishedShop(OWN_FILES);
  await publish("--remembers yes --keeps files");
  for (const change of [
    ["--env", "NOTES_FILE=notes", "--", ...fixture.command],
    ["--", ...fixture.command],
    ["--sample", "docs"],
  ]) {
    expect.soft(await tollbar.attempt("server", "set", "shop", ...change), change[0]).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("{buyer_dir}"),
    });
  }

  expect(await tollbar.server("shop")).toMatchObject({ uses_buyer_dir: true, published: true, state: "running" });
});

test("isolation that could not work is refused when the server is added", async () => {
  const { tollbar, fixture } = await openProtocolShop({ transport: "http", price: null });
  for (const [advice, ...words] of [
    ["remote server", ...PER_BUYER, "--url", fixture.url()],
    ["per-buyer", "--", ...fixture.command, "{buyer_dir}"],
    ["{port}", "--isolation", "exclusive", "--url", fixture.url(), "--", ...fixture.command],
  ] as [string, ...string[]][]) {
    const attempt = await tollbar.attempt("server", "add", "other", ...words);

    expect.soft(attempt, advice).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
  }
  expect(await tollbar.server("other")).toBeUndefined();
});
