import * as Dialog from "@radix-ui/react-dialog";
import { useMutation, useQueries } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Search } from "lucide-react";
import { useState } from "react";
import { readOf, useRead, useServers } from "../../api/hooks";
import { Spinner } from "../../components/Button";
import { Overlay } from "../../components/Modal";
import { ErrorNotice } from "../../components/Notice";
import { formatCount } from "../../format/count";
import { closeDialog, useDialog } from "../../state/dialog";
import { useLedger } from "../../state/preferences";
import { useOpenServer } from "../../state/route";
import { Keys } from "../Keys";
import { priceEntry, screenEntries, serverActions, serverEntry, windowActions } from "./entries";
import { type Entry, matching } from "./entry";
import styles from "./Palette.module.css";

// cmdk draws all that it is given, and there may be thousands of prices.
const MOST_IN_GROUP = 20;

function closePalette(): void {
  // What was chosen may have put another dialog in its place.
  if (useDialog.getState()?.type === "palette") closeDialog();
}

export function Palette() {
  const [search, setSearch] = useState("");
  const { groups, isLoading } = useGroups(search);
  const waiting = useMutation({ mutationFn: (work: Promise<unknown>) => work, onSuccess: closePalette });

  function choose({ run }: Entry) {
    const work = run();
    if (work instanceof Promise) waiting.mutate(work);
    else closePalette();
  }

  return (
    <Overlay className={styles.palette} aria-describedby={undefined} onDismiss={closeDialog}>
      <Dialog.Title className="visually-hidden">Command palette</Dialog.Title>
      <Command label="Search" shouldFilter={false} vimBindings={false} loop>
        <div className={styles.search}>
          {waiting.isPending ? <Spinner /> : <Search />}
          <Command.Input
            placeholder="Search screens, servers, prices and actions"
            value={search}
            onValueChange={setSearch}
          />
          <Keys keys={["Esc"]} />
        </div>
        <ErrorNotice banner error={waiting.error} />
        {groups.length === 0 && (
          <p className={styles.nothing} role="status">
            {isLoading ? "Loading…" : "Nothing matches. Try the name of a screen, a server or a tool."}
          </p>
        )}
        <Command.List className={styles.list} hidden={groups.length === 0}>
          {groups.map(({ title, entries }) => (
            <Command.Group
              key={title}
              heading={
                entries.length > MOST_IN_GROUP ? `${title}: ${MOST_IN_GROUP} of ${formatCount(entries.length)}` : title
              }
            >
              {entries.slice(0, MOST_IN_GROUP).map((entry) => {
                const { label, detail, icon: Icon, keys } = entry;
                const id = `${title} ${label} ${detail}`;
                return (
                  <Command.Item key={id} value={id} className={styles.entry} onSelect={() => choose(entry)}>
                    <Icon />
                    <span className="truncate">{label}</span>
                    {detail && <small className="truncate">{detail}</small>}
                    {keys && <Keys keys={keys} />}
                  </Command.Item>
                );
              })}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Overlay>
  );
}

/** Prices, and the actions of servers that are not open, wait for a search. */
function useGroups(search: string) {
  const servers = useServers().data ?? [];
  const open = useOpenServer();
  const ledger = useLedger();
  const providers = useRead("rail_kinds", { mode: ledger }).data ?? [];
  const isSearching = search.trim() !== "";
  const searched = isSearching ? servers : [];
  const sheets = useQueries({ queries: searched.map(({ name }) => readOf("price_list", { server: name })) });
  const all = {
    "Go to": screenEntries(providers),
    Servers: servers.map(serverEntry),
    Prices: searched.flatMap(({ name }, at) => sheets[at]?.data?.items.map((item) => priceEntry(name, item)) ?? []),
    Actions: [...windowActions(ledger), ...(isSearching ? servers : open ? [open] : []).flatMap(serverActions)],
  };
  const groups = Object.entries(all).map(([title, entries]) => ({ title, entries: matching(entries, search) }));
  return {
    groups: groups.filter(({ entries }) => entries.length > 0),
    isLoading: sheets.some((sheet) => sheet.isPending),
  };
}
