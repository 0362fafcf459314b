// PayAI's API key, and where any facilitator's key may go.

import { generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "vitest";
import { backUp } from "../backups/support";
import { filesHolding } from "../support/data-folder";
import { Tollbar } from "../support/tollbar";
import { Facilitator } from "./support/facilitator";
import { openWalletShop, startWalletWorld } from "./support/rail";

const KEY_ID = "key-7d1e";
const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

function newKey() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  return { publicKey, secret: privateKey.export({ format: "der", type: "pkcs8" }).toString("base64") };
}

function newCoinbaseKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return JSON.stringify({ name: KEY_ID, privateKey: privateKey.export({ format: "pem", type: "sec1" }) });
}

const railWith = (stdin: string) => ({ flags: ["--payai-key"], stdin });
const decoded = (part: string) => Buffer.from(part, "base64url");

test("a PayAI key signs a token for each request, also after a restart, and is kept as a secret", async () => {
  const { publicKey, secret } = newKey();
  const { tollbar, stranger, payer, facilitator } = await openWalletShop({
    rail: railWith(`${KEY_ID} payai_sk_${secret}`),
  });
  await tollbar.restart();
  expect((await payer.buy(stranger, "echo")).said).toBe("hello");

  const tokens = facilitator.questions.map(({ headers }) => {
    const [header = "", claims = "", signature = ""] = `${headers.authorization}`.replace(/^Bearer /, "").split(".");
    const isSigned = verify(null, Buffer.from(`${header}.${claims}`), publicKey, decoded(signature));
    const { iat, exp, ...rest } = JSON.parse(`${decoded(claims)}`);
    return { isSigned, ...JSON.parse(`${decoded(header)}`), ...rest, lasts: exp - iat };
  });
  const header = { alg: "EdDSA", typ: "JWT", kid: KEY_ID };
  const claims = { sub: KEY_ID, iss: "payai-merchant", jti: expect.stringMatching(UUID), lasts: 120 };
  expect(tokens).toEqual(Array(3).fill({ isSigned: true, ...header, ...claims }));

  expect(await tollbar.json("rail", "list")).toMatchObject([{ has_payai_key: true, has_coinbase_key: false }]);
  expect(filesHolding(tollbar, secret)).toEqual([expect.stringMatching(/secrets\.json$/)]);
  expect((await backUp(tollbar)).left_out.join("\n")).toContain("PayAI key");
});

test("a PayAI key is taken as it is pasted, and one that cannot be read is not repeated", async () => {
  const { addRail } = await startWalletWorld();
  const [tollbar, { secret }] = [Tollbar.forTest(), newKey()];
  for (const pasted of [
    `${KEY_ID}\r\n${secret}\r\n`,
    `export PAYAI_API_KEY_SECRET="payai_sk_${secret}"\nexport PAYAI_API_KEY_ID=${KEY_ID}\n`,
    JSON.stringify({ apiKeyId: KEY_ID, apiKeySecret: Buffer.from(secret, "base64").toString("base64url") }, null, 2),
  ]) {
    await addRail(tollbar, railWith(pasted)).output();
  }

  const refused = await addRail(tollbar, railWith(`payai_sk_${secret}`)).ended;
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("PayAI key") });
  expect(refused.stderr).not.toContain(secret);
});

test.for([
  { flag: "--coinbase-key", key: newCoinbaseKey() },
  { flag: "--payai-key", key: `${KEY_ID} ${newKey().secret}` },
])("a new $flag goes to no facilitator kept from before, and a kept one to no new facilitator", async (given) => {
  const { chain, facilitator, node, seller, addRail } = await startWalletWorld();
  const [tollbar, other] = [Tollbar.forTest(), await Facilitator.start(chain)];
  const add = ["rail", "add", "wallet", "--pay-to", seller, "--rpc", node.url];
  const tokensAt = ({ questions }: Facilitator) => questions.filter(({ headers }) => headers.authorization).length;
  await addRail(tollbar).output();

  const refused = await tollbar.start([...add, given.flag], { stdin: given.key }).ended;
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("--facilitator") });
  expect(tokensAt(facilitator)).toBe(0);

  await addRail(tollbar, { flags: [given.flag], stdin: given.key }).output();
  await tollbar.run(...add);
  expect(tokensAt(facilitator)).toBe(2);
  await tollbar.run(...add, "--facilitator", other.url);
  expect([other.questions.length, tokensAt(other)]).toEqual([1, 0]);
});
