import { expect, test } from "vitest";
import { Program } from "../support/program";
import { ONE_SALE, sellEverything } from "./everything";

async function curl(...args: string[]) {
  const flags = ["--disable", "--silent", "--show-error", "--noproxy", "*"];
  const program = new Program("curl", [...flags, "--write-out", "%{stderr}%{http_code} %{redirect_url}", ...args]);
  const body = await program.output();
  const [status, redirect = ""] = program.stderr.split(" ");
  return { status, redirect, body };
}

test("curl gets status 402 and a key with no handshake, pays, and gets the result", async () => {
  const { tollbar, url } = await sellEverything();
  const params = { name: "get-sum", arguments: { a: 2, b: 3 } };
  const call = [url, "--data", JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })];
  const unpaid = await curl(...call);
  expect(unpaid.status).toBe("402");
  const { payment_url, key } = JSON.parse(unpaid.body).error.data;

  const checkout = await curl(payment_url, "--data", "rail=test&amount=1");
  expect((await curl(checkout.redirect, "--data", "")).status).toBe("303");

  const paid = await curl(...call, "--header", `Authorization: Bearer ${key}`);
  expect(paid.status).toBe("200");
  expect(JSON.parse(paid.body).result.content[0].text).toBe("The sum of 2 and 3 is 5.");
  expect(await tollbar.earnings()).toMatchObject(ONE_SALE);
});
