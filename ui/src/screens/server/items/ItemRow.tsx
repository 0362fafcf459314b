import { clsx } from "clsx";
import { memo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { ItemView, Price } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Badge } from "../../../components/Badge";
import { Button } from "../../../components/Button";
import { WrappedName } from "../../../components/ItemName";
import { keyOf } from "../../../components/kinds";
import { Segmented } from "../../../components/Segmented";
import table from "../../../components/Table.module.css";
import { DayCells } from "./DayCells";
import styles from "./Items.module.css";
import { formatPrice, PriceInput, PriceNote, WalletNote } from "./PriceEditor";

const ACCESS = [
  { value: "hidden", label: "Hidden" },
  { value: "free", label: "Free" },
  { value: "paid", label: "Paid", accent: true },
] satisfies { value: Price["access"]; label: string; accent?: boolean }[];

type Props = { server: string; item: ItemView; selected: boolean; onSelect: (key: string) => void };

export const ItemRow = memo(function ItemRow({ server, item, selected, onSelect }: Props) {
  const { kind, name, price } = item;
  const setPrice = useCommand("price_set");
  const [typed, setTyped] = useState<string | null>(null);
  const priceButton = useRef<HTMLButtonElement>(null);
  const select = () => onSelect(keyOf(item));

  function type(text: string | null) {
    setPrice.reset();
    setTyped(text);
  }

  function edit() {
    select();
    type(price.access === "paid" ? formatPrice(price) : "");
  }

  function finish() {
    flushSync(() => type(null));
    // A save ends later, by when the owner may be typing somewhere else.
    if (document.activeElement === document.body) priceButton.current?.focus();
  }

  function save(text: string, onSuccess?: () => void) {
    setPrice.mutate({ server, item: { kind, name }, price: text }, { onSuccess });
  }

  function pickAccess(access: Price["access"]) {
    if (access === "paid") return edit();
    select();
    setTyped(null);
    save(access);
  }

  return (
    <tr className={table.selectable} aria-current={selected}>
      <td className={styles.nameCell}>
        <div className={styles.title}>
          <button type="button" className={clsx(table.opener, styles.name)} onClick={select}>
            <WrappedName name={name} />
          </button>
          {item.is_new && <Badge tone="success">New</Badge>}
          {item.schema_changed && <Badge tone="success">Changed</Badge>}
        </div>
        <small className={clsx(styles.description, "truncate")}>
          {kind === "template" && <span className={styles.kind}>Template</span>}{" "}
          {item.is_new ? "Hidden until you price it" : item.description}
        </small>
      </td>
      <td>
        <Segmented label={`Access to ${name}`} options={ACCESS} value={price.access} onPick={pickAccess} />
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
        ) : price.access === "hidden" ? (
          <Button ref={priceButton} small aria-label={`Set a price for ${name}`} onClick={edit}>
            Set a price
          </Button>
        ) : (
          <button
            ref={priceButton}
            type="button"
            className={styles.price}
            data-access={price.access}
            aria-label={`Change the price of ${name}, now ${formatPrice(price)}`}
            onClick={edit}
          >
            {formatPrice(price)}
          </button>
        )}
      </td>
      <DayCells day={item.day} />
      {typed !== null || setPrice.error ? (
        <PriceNote server={server} item={item} typed={typed} refusal={setPrice.error} />
      ) : (
        item.wallet_note && <WalletNote>{item.wallet_note}</WalletNote>
      )}
    </tr>
  );
});
