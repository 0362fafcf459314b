import { keepPreviousData } from "@tanstack/react-query";
import type { Item, PlanDraft } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { formatMoney } from "../../../format/money";
import { useSettled } from "../plan/useSettled";
import styles from "./Trial.module.css";

type Props = { server: string; item: Item; draft: PlanDraft | null; json: string };

/** What a call with the sample arguments would cost, and why. */
export function Quote({ server, item, draft, json }: Props) {
  const { data, error } = useRead(
    "plan_quote",
    { server, item, draft, arguments: useSettled(json) },
    { placeholderData: keepPreviousData, gcTime: 0 },
  );
  return (
    <output className={styles.quote} aria-label="Quote">
      {error ? (
        <>
          <strong className={styles.refused}>Refused</strong> <span>{error.message}</span>
        </>
      ) : (
        data && (
          <>
            <strong>{data.price_micros > 0 ? formatMoney(data.price_micros) : "Free"}</strong>{" "}
            <span>{data.reason}</span>
          </>
        )
      )}
    </output>
  );
}
