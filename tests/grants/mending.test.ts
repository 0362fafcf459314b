import { chmodSync, chownSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { control } from "../support/control";
import {
  followAdvice,
  noticesOf,
  openReachingShop,
  PLANTED,
  PUBLISH,
  plant,
  plantPort,
  reach,
  shown,
} from "../support/reaching-shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";

test.for(["running", "stopped"])(
  "a %s server that cannot start confined is not published, and the command that it names mends that",
  async (state) => {
    const tollbar = Tollbar.forTest();
    const path = plant(tollbar, ".config/shop/settings");
    await openReachingShop({ tollbar, needs: { read: { path } } });
    if (state === "stopped") await tollbar.run("server", "stop", "shop");

    const refusal = await tollbar.refusal(...PUBLISH);
    expect(refusal).toContain(`denied reading ${path}`);
    expect(await shown(tollbar)).toMatchObject({ published: false, confined: false, state });

    await followAdvice(tollbar, refusal);
    expect(await tollbar.json(...PUBLISH)).toMatchObject({ published: true, confinement: "full", state });
  },
);

test("a server that needs to write or to connect as it starts is given just that", async () => {
  const [tollbar, port] = [Tollbar.forTest(), await plantPort()];
  const path = join(tollbar.home, "project/state");
  const { project } = await openReachingShop({ tollbar, needs: { write: { path }, connect: { port } } });

  const { Err } = await control(tollbar, "publish_server", { server: "shop", remembers: "nothing" });
  expect(Err?.field).toEqual({ name: "denied", mend: { allow_read: [], allow_write: [path], allow_hosts: [] } });
  await followAdvice(tollbar, await tollbar.refusal(...PUBLISH, "--allow-write", path));
  await tollbar.run(...PUBLISH);
  expect((await shown(tollbar)).grants).toMatchObject({
    read: [project.folder],
    write: [path],
    hosts: [`localhost:${port}`],
  });
});

test("a per-buyer server that fails to start confined goes on serving as it did", async () => {
  const tollbar = Tollbar.forTest();
  const path = plant(tollbar, "elsewhere/settings");
  const { buyer } = await openReachingShop({ tollbar, flags: ["--isolation", "per-buyer"], needs: { read: { path } } });

  expect(await tollbar.refusal(...PUBLISH)).toContain("nothing was published");
  expect(await reach(buyer, "read", { path })).toBe(PLANTED);
});

test("a grant that a server needs to start cannot be taken from under it", async () => {
  const tollbar = Tollbar.forTest();
  const path = plant(tollbar, "data/index");
  const { buyer } = await openReachingShop({ tollbar, needs: { read: { path } } });
  await tollbar.run(...PUBLISH, "--allow-read", dirname(path));

  expect(await tollbar.refusal("server", "set", "shop", "--revoke", dirname(path))).toContain(path);
  expect(await reach(buyer, "read", { path })).toBe(readFileSync(path, "utf8"));
});

test("a refused destination is logged and noticed as perhaps a buyer's doing, until it is allowed or dismissed", async () => {
  const { tollbar, buyer } = await openReachingShop();
  await tollbar.run(...PUBLISH);
  const [wanted, unwanted] = [await plantPort(), await plantPort()];
  async function noticeOf(port: number) {
    await reach(buyer, "connect", { port });
    return until("it is noticed", async () =>
      (await noticesOf(tollbar)).find(({ title }) => title.includes(`:${port}`)),
    );
  }

  const notice = await noticeOf(wanted);
  expect(notice).toMatchObject({ kind: "refused", text: expect.stringContaining("A buyer may have caused this") });
  expect((await shown(tollbar)).refused).toMatchObject([{ destination: `localhost:${wanted}` }]);
  for (const words of [["server", "logs", "shop"], ["server", "show", "shop"], ["status"], ["doctor"]]) {
    expect((await tollbar.attempt(...words)).stdout, words.join(" ")).toContain(`localhost:${wanted}`);
  }
  expect((await control(tollbar, "tray_status", {})).Ok?.attention).toMatchObject([{ title: notice.title }]);
  await followAdvice(tollbar, notice.next_step);
  expect(await reach(buyer, "connect", { port: wanted })).toBe(PLANTED);
  expect(await noticesOf(tollbar)).toEqual([]);

  await noticeOf(unwanted);
  await tollbar.run("server", "dismiss", "shop");
  expect(await noticesOf(tollbar)).toEqual([]);
  expect(await reach(buyer, "connect", { port: unwanted })).toBeUndefined();
});

test.runIf(process.getuid?.() === 0)("root is told when a grant lies in another user's private folder", async () => {
  const { tollbar } = await openReachingShop();
  const notes = dirname(plant(tollbar, "other/notes/today.txt"));
  chownSync(dirname(notes), 65534, 65534);
  chmodSync(dirname(notes), 0o700);

  expect(await tollbar.refusal(...PUBLISH, "--allow-read", notes)).toContain(`${notes} is inside another user's`);
  expect((await shown(tollbar)).published).toBe(false);
});
