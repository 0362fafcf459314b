import { Info, SearchX, Tags, Wrench } from "lucide-react";
import { useState } from "react";
import type { DayFigures, Item, ItemView, ServerView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { Empty } from "../../../components/Empty";
import { SearchInput } from "../../../components/Field";
import { keyOf } from "../../../components/kinds";
import { Row, Scroll, Spacer, Split } from "../../../components/Layout";
import { ItemPane } from "../trial/ItemPane";
import styles from "./Items.module.css";
import { ItemTable } from "./ItemTable";
import { PriceAll } from "./PriceAll";
import { type Shelf, shelvesOf } from "./shelves";

type Props = { server: ServerView; shelf: Shelf; items: ItemView[]; day: DayFigures; openItem?: Item };

export function ItemsTab({ server, shelf, items, day, openItem }: Props) {
  const [filter, setFilter] = useState("");
  // Undefined until the owner picks, which leaves the first item open; null once they close the pane.
  const [pickedKey, setPickedKey] = useState<string | null | undefined>(
    openItem && shelf.kinds.includes(openItem.kind) ? keyOf(openItem) : undefined,
  );
  const [pricingAll, setPricingAll] = useState(false);
  const plural = shelf.title.toLowerCase();
  const selected = pickedKey === undefined ? items[0] : items.find((item) => keyOf(item) === pickedKey);
  const wanted = filter.trim().toLowerCase();
  const shown = items.filter((item) => `${item.name} ${item.description}`.toLowerCase().includes(wanted));

  if (items.length === 0) {
    return (
      <Empty icon={Wrench} title={`No ${plural} to price`}>
        {server.state === "running"
          ? "The server offers none. Its Logs may say why."
          : `Its ${plural} show here once it is running. The switch above starts it.`}
      </Empty>
    );
  }

  return (
    <Split
      pane={
        selected && (
          <ItemPane key={keyOf(selected)} server={server} item={selected} onClose={() => setPickedKey(null)} />
        )
      }
    >
      <Row className={styles.toolbar}>
        <SearchInput label={`Filter ${plural}`} value={filter} onText={setFilter} />
        <Spacer />
        <small className={styles.tally}>{tally(items)}</small>
        <Button icon={Tags} onClick={() => setPricingAll(true)}>
          Price all
        </Button>
      </Row>
      <Scroll>
        {shown.length > 0 ? (
          <ItemTable
            server={server.name}
            shelf={shelf}
            items={shown}
            total={wanted ? null : day}
            totalLabel={shelvesOf(server).length > 1 ? "Whole server, last 24 hours" : "Last 24 hours"}
            selected={selected}
            onSelect={setPickedKey}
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
      </Scroll>
      <Row className={styles.hint}>
        <Info />
        {server.priced > 0
          ? "Click a price to change it. It applies from the next call, with no restart."
          : "Buyers see nothing that is hidden. Set a price to start selling."}
      </Row>
      {pricingAll && <PriceAll server={server} onClose={() => setPricingAll(false)} />}
    </Split>
  );
}

/** `6 paid, 1 free, 2 hidden` */
function tally(items: ItemView[]): string {
  return ["paid", "free", "hidden"]
    .flatMap((access) => {
      const count = items.filter((item) => item.price.access === access).length;
      return count > 0 ? `${count} ${access}` : [];
    })
    .join(", ");
}
