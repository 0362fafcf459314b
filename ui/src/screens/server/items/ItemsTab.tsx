import { Info, SearchX, Tags, Wrench } from "lucide-react";
import { useState } from "react";
import type { DayFigures, ItemKind, ItemView, ServerView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { Empty } from "../../../components/Empty";
import { SearchInput } from "../../../components/Field";
import { Row, Scroll, Spacer, Split } from "../../../components/Layout";
import { ToolPane } from "../trial/ToolPane";
import styles from "./Items.module.css";
import { ItemTable } from "./ItemTable";
import { KINDS } from "./kinds";
import { PriceAll } from "./PriceAll";

type Props = { server: ServerView; kind: ItemKind; items: ItemView[]; day: DayFigures; openName?: string };

export function ItemsTab({ server, kind, items, day, openName }: Props) {
  const [filter, setFilter] = useState("");
  // Undefined until the owner picks, which leaves the first item open; null once they close the pane.
  const [pickedName, setPickedName] = useState<string | null | undefined>(openName);
  const [pricingAll, setPricingAll] = useState(false);
  const { plural } = KINDS[kind];
  const selected = pickedName === undefined ? items[0] : items.find((item) => item.name === pickedName);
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
        selected && <ToolPane key={selected.name} server={server} tool={selected} onClose={() => setPickedName(null)} />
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
            kind={kind}
            items={shown}
            total={wanted ? null : day}
            selected={selected}
            onSelect={setPickedName}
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
      {pricingAll && <PriceAll server={server.name} onClose={() => setPricingAll(false)} />}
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
