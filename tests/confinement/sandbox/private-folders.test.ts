import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { BOTH_LEVELS, Computer, EVERY_SETTING, FAILED, type Probe } from "./support/computer";

const PER_BUYER = ["--isolation", "per-buyer", "--env", "FILES={buyer_dir}"];

/** Writes a file of this name in each of a process's folders, and gives their paths. */
async function leaveNotes(probe: Probe, name: string): Promise<string[]> {
  const { env } = await probe.self();
  const folders = [env.HOME, env.XDG_CACHE_HOME ?? `${env.HOME}/.cache`, env.TMPDIR ?? "/tmp", env.FILES];
  const notes = folders.filter(Boolean).map((folder) => `${folder}/${name}`);
  for (const note of notes) await probe.must("write", note, "a note");
  return notes;
}

async function readable(probe: Probe, paths: string[]): Promise<string[]> {
  const outcomes = await Promise.all(paths.map((path) => probe.attempt("read", path)));
  return paths.filter((_, index) => outcomes[index]?.value);
}

test.for(BOTH_LEVELS)("%s, a server's home and cache last, and are nobody else's", async (setting) => {
  const computer = await Computer.start(setting);
  const [sold, other] = await Promise.all([computer.publish("sold"), computer.publish("other")]);
  const notes = await leaveNotes(sold, "note");
  const lasting = notes.slice(0, 2);

  expect(await readable(sold, notes)).toEqual(notes);
  expect(await readable(other, notes)).toEqual([]);
  expect(existsSync(computer.at("note"))).toBe(false);
  await computer.restart("sold");
  expect(await readable(sold, lasting)).toEqual(lasting);
  expect(await readable(await computer.add("control"), lasting)).toEqual(lasting);
});

test.for(EVERY_SETTING)("%s, buyers' processes share no folder, home or cache", async (setting) => {
  const computer = await Computer.start(setting);
  const ada = await computer.publish("sold", ...PER_BUYER);
  const bob = await computer.anotherBuyerOf("sold");
  const adas = await leaveNotes(ada, "adas");
  const bobs = await leaveNotes(bob, "bobs");
  expect(adas).toHaveLength(4);

  expect(await readable(ada, [...adas, ...bobs])).toEqual(adas);
  expect(await readable(bob, [...adas, ...bobs])).toEqual(bobs);
  expect(await bob.attempt("overwrite", adas[3], "changed")).toEqual(FAILED);

  // What a buyer plants in the cache must not be there for a process that starts later.
  await computer.restart("sold");
  const { env } = await bob.self();
  expect(await readable(bob, [...adas, `${env.XDG_CACHE_HOME}/adas`])).toEqual([]);
  expect(await readable(ada, adas)).toEqual([adas[0], adas[3]]);
});

test("buyers' processes that are not confined can read one another's folders", async () => {
  const computer = await Computer.start();
  const ada = await computer.add("control", ...PER_BUYER);
  const adas = await leaveNotes(ada, "adas");

  expect(await readable(await computer.anotherBuyerOf("control"), adas)).toEqual(adas);
});
