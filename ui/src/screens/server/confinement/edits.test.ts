import { expect, test } from "vitest";
import type { GrantsView } from "../../../api/generated";
import { allowing, applied, editBetween, merged } from "./edits";

const SAVED: GrantsView = { read: ["/app"], write: ["/notes"], hosts: [], network: "internet" };

test("the edit between any two sets of grants turns the one into the other", () => {
  const lists = [[], ["/a"], ["/b"], ["/a", "/b"]];
  const networks = ["none", "internet"] as const;
  const all = lists.flatMap((read) =>
    lists.flatMap((write) => networks.map((network): GrantsView => ({ read, write, hosts: [], network }))),
  );
  for (const before of all) {
    expect(editBetween(before, before)).toEqual({});
    for (const after of all) {
      const { read, write, network } = applied(before, editBetween(before, after));
      expect({ read: read.sort(), write: write.sort(), hosts: [], network }).toEqual(after);
    }
  }
});

test("an edit keeps what was granted elsewhere in the meantime", () => {
  const edit = editBetween(SAVED, { ...SAVED, write: [] });
  expect(applied({ ...SAVED, hosts: ["localhost:5432"] }, edit)).toEqual({
    ...SAVED,
    write: [],
    hosts: ["localhost:5432"],
  });
});

test("merged edits keep each grant once", () => {
  const edit = merged(merged({ network: "none" }, allowing("read", "/data")), { allow_read: ["/data", "/more"] });
  expect(applied(SAVED, edit)).toEqual({ ...SAVED, read: ["/app", "/data", "/more"], network: "none" });
});
