import { expect, test } from "vitest";
import type { PublicListener } from "../../ui/src/api/generated";
import { send } from "../support/http";
import { Tollbar } from "../support/tollbar";
import { StandIn } from "./support/stand-in";

async function publish(tollbar: Tollbar): Promise<number> {
  return (await tollbar.json<PublicListener>("publish", "address", "https://tollbar.test", "--port", "0")).port;
}

test("/health answers on both listeners under any Host, and opens nothing else", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.serve();
  const headers = { host: "container-1234" };

  for (const origin of [tollbar.origin, `http://127.0.0.1:${await publish(tollbar)}`]) {
    expect(await send(`${origin}/health`, { headers })).toMatchObject({ status: 200, text: '{"status":"ok"}' });
    expect((await send(`${origin}/health/more`, { headers })).status).toBe(403);
  }
});

test("--bind moves the public listener, and leaves the local one on 127.0.0.1", async () => {
  const tollbar = Tollbar.forTest();
  const owner = tollbar.start(["serve", "--port", "0", "--bind", "127.0.0.2"]);
  const [, local] = await owner.printed(/listening on http:\/\/127\.0\.0\.1:(\d+)\n/);
  const port = await publish(tollbar);
  const status = (origin: string) => fetch(`http://${origin}/health`).then((answer) => answer.status);
  const refused = { cause: { code: "ECONNREFUSED" } };

  expect([await status(`127.0.0.2:${port}`), await status(`127.0.0.1:${local}`)]).toEqual([200, 200]);
  await expect(status(`127.0.0.2:${local}`)).rejects.toMatchObject(refused);
});

test("a tunnel is refused while --bind leaves the port behind it to other programs", async () => {
  const tollbar = Tollbar.forTest();
  const client = new StandIn(tollbar, "tailscale");
  await tollbar.start(["serve", "--port", "0", "--bind", "127.0.0.2"]).printed(/listening on/);

  expect(await tollbar.refusal("publish", "tunnel", "tailscale", "--port", "0")).toContain("without --bind");
  expect(client.starts()).toEqual([]);
});
