import { clsx } from "clsx";
import { TriangleAlert, Wallet } from "lucide-react";
import { memo, type Ref, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { ItemView, ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Badge } from "../../../components/Badge";
import { WrappedName } from "../../../components/ItemName";
import { keyOf } from "../../../components/kinds";
import { Segmented } from "../../../components/Segmented";
import table from "../../../components/Table.module.css";
import { editsKey, useEdits } from "../plan/edits";
import { DayCells } from "./DayCells";
import styles from "./Items.module.css";
import { PriceButton } from "./PriceButton";
import { formatPrice, PriceInput, PriceNote, RowNote } from "./PriceEditor";

export type Access = "hidden" | "free" | "paid";

export function accessOf({ price }: ItemView): Access {
  return price.access === "per_unit" ? "paid" : price.access;
}

/** One field would flatten a price per unit, so that is edited in the pane. */
function editableText({ price }: ItemView): string | null {
  if (price.access === "per_unit") return null;
  return price.access === "paid" ? formatPrice(price) : "";
}

const ACCESS = [
  { value: "hidden", label: "Hidden" },
  { value: "free", label: "Free" },
  { value: "paid", label: "Paid", accent: true },
] satisfies { value: Access; label: string; accent?: boolean }[];

type Props = {
  ref: Ref<HTMLTableRowElement>;
  index: number;
  /** The height of the undrawn rows just above it. */
  gap: number;
  startsEditing: boolean;
  server: string;
  serverId: ServerView["id"];
  item: ItemView;
  /** Open in the pane. */
  selected: boolean;
  /** Among those to price together. */
  ticked: boolean;
  onSelect: (key: string) => void;
  onTick: (keys: string[], ticked: boolean) => void;
};

export const ItemRow = memo(function ItemRow(props: Props) {
  const { ref, index, gap, startsEditing, server, serverId, item, selected, ticked, onSelect, onTick } = props;
  const { kind, name } = item;
  const setPrice = useCommand("price_set");
  const unsaved = useEdits(editsKey(serverId, item)) !== undefined;
  const [typed, setTyped] = useState(startsEditing ? editableText(item) : null);
  const priceButton = useRef<HTMLButtonElement>(null);
  const select = () => onSelect(keyOf(item));

  function type(text: string | null) {
    setPrice.reset();
    setTyped(text);
  }

  function edit() {
    select();
    type(editableText(item));
  }

  function finish() {
    flushSync(() => type(null));
    // A save ends later, by when the owner may be typing somewhere else.
    if (document.activeElement === document.body) priceButton.current?.focus();
  }

  function save(text: string, onSuccess?: () => void) {
    setPrice.mutate({ server, items: [{ kind, name }], price: text }, { onSuccess });
  }

  function pickAccess(access: Access) {
    if (access === "paid") return edit();
    select();
    setTyped(null);
    save(access);
  }

  return (
    <tr
      ref={ref}
      data-index={index}
      aria-rowindex={index + 2}
      style={{ marginTop: gap }}
      className={table.selectable}
      aria-current={selected}
    >
      <td className={styles.nameCell}>
        <input
          type="checkbox"
          className={styles.tick}
          aria-label={`Select ${name}`}
          checked={ticked}
          onChange={() => onTick([keyOf(item)], !ticked)}
        />
        <div className={styles.title}>
          <button type="button" className={clsx(table.opener, styles.name)} onClick={select}>
            <WrappedName name={name} />
          </button>
          {item.is_new && <Badge tone="success">New</Badge>}
          {item.paused && <Badge tone="danger">Paused</Badge>}
          {item.schema_changed && !item.paused && <Badge tone="success">Changed</Badge>}
          {unsaved && <Badge tone="pending">Unsaved</Badge>}
        </div>
        <small className={clsx(styles.description, "truncate")}>
          {kind === "template" && <span className={styles.kind}>Template</span>}{" "}
          {item.is_new ? "Hidden until you price it" : item.description}
        </small>
      </td>
      <td>
        <Segmented label={`Access to ${name}`} options={ACCESS} value={accessOf(item)} onPick={pickAccess} />
      </td>
      <td className={styles.priceCell}>
        {typed !== null ? (
          <PriceInput
            name={name}
            typed={typed}
            refused={setPrice.isError}
            onText={type}
            onSave={() => save(typed, finish)}
            onCancel={finish}
            onLeave={() => type(null)}
          />
        ) : (
          <PriceButton ref={priceButton} item={item} onClick={edit} />
        )}
      </td>
      <DayCells day={item.day} />
      {typed !== null || setPrice.error ? (
        <PriceNote server={server} item={item} typed={typed} refusal={setPrice.error} />
      ) : item.paused ? (
        <RowNote icon={TriangleAlert}>Not sold until you mend its price, which no longer fits its arguments.</RowNote>
      ) : (
        item.wallet_note && <RowNote icon={Wallet}>{item.wallet_note}</RowNote>
      )}
    </tr>
  );
});
