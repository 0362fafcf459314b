import type { Ref } from "react";
import type { ItemView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { plural } from "../../../format/count";
import styles from "./Items.module.css";
import { formatPrice } from "./PriceEditor";

type Props = { item: ItemView; ref: Ref<HTMLButtonElement>; onClick: () => void };

/** An item's base price in the table, and what else its plan holds. */
export function PriceButton({ item: { name, price, rules, free_per_day, summary }, ref, onClick }: Props) {
  if (price.access === "hidden") {
    return (
      <Button ref={ref} small aria-label={`Set a price for ${name}`} onClick={onClick}>
        Set a price
      </Button>
    );
  }
  // The pane lists the allowance among the rules.
  const others = rules + Math.sign(free_per_day);
  return (
    <>
      <button
        ref={ref}
        type="button"
        className={styles.price}
        data-access={price.access}
        title={summary}
        aria-label={`Change the price of ${name}, now ${summary}`}
        onClick={onClick}
      >
        {formatPrice(price)}
      </button>{" "}
      {price.access === "per_unit" && <small className={styles.extra}>per unit</small>}{" "}
      {others > 0 && <small className={styles.extra}>+{plural(others, "rule")}</small>}
    </>
  );
}
