import { History, SearchX, Tags, Wrench, X } from "lucide-react";
import { useCallback, useDeferredValue, useEffect, useState } from "react";
import type { DayFigures, Item, ItemView, ServerView } from "../../../api/generated";
import { Button, IconButton } from "../../../components/Button";
import { Empty } from "../../../components/Empty";
import { SearchInput } from "../../../components/Field";
import { keyOf } from "../../../components/kinds";
import { Row, Spacer, Split } from "../../../components/Layout";
import paneStyles from "../../../components/Pane.module.css";
import type { ServerSpot } from "../../../state/route";
import { HistoryPane } from "../history/HistoryPane";
import { LastChange } from "../history/LastChange";
import { StartServer } from "../StartServer";
import { ItemPane } from "./ItemPane";
import { accessOf } from "./ItemRow";
import styles from "./Items.module.css";
import { ItemTable } from "./ItemTable";
import { PriceAll } from "./PriceAll";
import { PriceSelected } from "./PriceSelected";
import { type Shelf, shelvesOf } from "./shelves";
import { useTicks } from "./useTicks";

type Props = { server: ServerView; shelf: Shelf; items: ItemView[]; day: DayFigures; spot: ServerSpot };

export function ItemsTab({ server, shelf, items, day, spot }: Props) {
  const { item: openItem } = spot;
  // It is used once, so that a filter which draws the row afresh does not take the focus.
  const [startsEditing, setStartsEditing] = useState(
    spot.editing === true && openItem !== undefined && items.some((item) => keyOf(item) === keyOf(openItem)),
  );
  useEffect(() => setStartsEditing(false), []);
  const [filter, setFilter] = useState("");
  // Undefined until the owner picks, which leaves the first item open; null once they close the pane.
  const [pickedKey, setPickedKey] = useState<string | null | undefined>(
    openItem && shelf.kinds.includes(openItem.kind) ? keyOf(openItem) : undefined,
  );
  const [pricing, setPricing] = useState<"all" | "ticked">();
  // It takes the pane's place. A null item means the whole server's.
  const [history, setHistory] = useState<{ item: Item | null }>();
  // The table is painted first, beside an empty pane that holds the place.
  const isFirstPaint = useDeferredValue(false, true);
  const ticks = useTicks();
  const ticked = items.filter((item) => ticks.keys.has(keyOf(item)));
  const select = useCallback((key: string) => {
    setPickedKey(key);
    setHistory(undefined);
  }, []);
  const plural = shelf.title.toLowerCase();
  const selected = pickedKey === undefined ? items[0] : items.find((item) => keyOf(item) === pickedKey);
  const wanted = filter.trim().toLowerCase();
  const shown = items.filter((item) => `${item.name} ${item.description}`.toLowerCase().includes(wanted));

  if (items.length === 0) {
    if (server.state === "stopped" || server.state === "starting") return <StartServer server={server} />;
    return (
      <Empty icon={Wrench} title={`No ${plural} to price`}>
        {server.state === "running"
          ? "The server offers none. Its Logs may say why."
          : `Its ${plural} show here once it is running.`}
      </Empty>
    );
  }

  const pane = history ? (
    <HistoryPane server={server.name} item={history.item} onClose={() => setHistory(undefined)} />
  ) : (
    selected && (
      <ItemPane
        key={keyOf(selected)}
        server={server}
        item={selected}
        onHistory={() => setHistory({ item: { kind: selected.kind, name: selected.name } })}
        onClose={() => setPickedKey(null)}
      />
    )
  );

  return (
    <Split pane={isFirstPaint && pane ? <div className={paneStyles.pane} /> : pane}>
      <Row className={styles.toolbar}>
        <SearchInput label={`Filter ${plural}`} value={filter} onText={setFilter} />
        <Spacer />
        {ticked.length > 0 ? (
          <>
            <Button icon={Tags} onClick={() => setPricing("ticked")}>
              Price {ticked.length} selected
            </Button>
            <IconButton variant="plain" icon={X} label="Clear the selection" onClick={ticks.clear} />
          </>
        ) : (
          <>
            <small className={styles.tally}>{tally(items)}</small>
            <Button icon={Tags} onClick={() => setPricing("all")}>
              Price all
            </Button>
          </>
        )}
        <IconButton variant="plain" icon={History} label="Price history" onClick={() => setHistory({ item: null })} />
      </Row>
      {shown.length > 0 ? (
        <ItemTable
          server={server}
          shelf={shelf}
          items={shown}
          total={wanted ? null : day}
          totalLabel={shelvesOf(server).length > 1 ? "Whole server, last 24 hours" : "Last 24 hours"}
          selected={selected}
          startsEditing={startsEditing}
          ticked={ticks.keys}
          onSelect={select}
          onTick={ticks.set}
        />
      ) : (
        <Empty
          icon={SearchX}
          title={`No ${plural} match`}
          action={<Button onClick={() => setFilter("")}>Clear the filter</Button>}
        >
          The filter looks at names and descriptions.
        </Empty>
      )}
      <LastChange
        server={server.name}
        hint={
          server.priced > 0
            ? "Click a price to change it. It applies from the next call, with no restart."
            : "Buyers see nothing that is hidden. Set a price to start selling."
        }
      />
      {pricing === "all" && <PriceAll server={server} onClose={() => setPricing(undefined)} />}
      {pricing === "ticked" && (
        <PriceSelected
          server={server.name}
          shelf={shelf}
          items={ticked}
          onDone={ticks.clear}
          onClose={() => setPricing(undefined)}
        />
      )}
    </Split>
  );
}

/** `6 paid, 1 free, 2 hidden` */
function tally(items: ItemView[]): string {
  return ["paid", "free", "hidden"]
    .flatMap((access) => {
      const count = items.filter((item) => accessOf(item) === access).length;
      return count > 0 ? `${count} ${access}` : [];
    })
    .join(", ");
}
