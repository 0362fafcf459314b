import { keepPreviousData } from "@tanstack/react-query";
import { CornerDownRight, type LucideIcon } from "lucide-react";
import type { ApiError, ItemView, Price, PriceEffect } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { TextInput } from "../../../components/Field";
import { KINDS } from "../../../components/kinds";
import { plural } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import styles from "./Items.module.css";

export function formatPrice(price: Price): string {
  if ("price_micros" in price) return formatMoney(price.price_micros);
  return price.access === "free" ? "Free" : "Hidden";
}

type InputProps = {
  name: string;
  typed: string;
  refused: boolean;
  onText: (text: string) => void;
  onSave: () => void;
  onCancel: () => void;
  onLeave: () => void;
};

export function PriceInput({ name, typed, refused, onText, onSave, onCancel, onLeave }: InputProps) {
  return (
    <TextInput
      autoFocus
      className={styles.priceInput}
      aria-label={`Price of ${name}`}
      aria-invalid={refused}
      placeholder="$0.01"
      value={typed}
      onText={onText}
      onFocus={(event) => event.target.select()}
      // A typed amount stays until Enter or Esc, so that a stray click neither saves nor loses it.
      onBlur={() => typed === "" && onLeave()}
      onKeyDown={({ key, nativeEvent }) => {
        if (key !== "Enter" && key !== "Escape") return;
        // The focus moves to the price's button, which this same key would otherwise press.
        nativeEvent.preventDefault();
        (key === "Enter" ? onSave : onCancel)();
      }}
    />
  );
}

type NoteProps = { server: string; item: ItemView; typed: string | null; refusal: ApiError | null };

/** The line under a price being edited: what it would do, or why it was refused. */
export function PriceNote({ server, item, typed, refusal }: NoteProps) {
  const price = typed?.trim() ?? "";
  const preview = useRead(
    "price_preview",
    { server, item: { kind: item.kind, name: item.name }, price },
    { enabled: price !== "", placeholderData: keepPreviousData, gcTime: 0 },
  );
  const effect = price === "" ? undefined : preview.data;
  const advice = preview.error?.message ?? (effect ? describe(item, effect) : "Type an amount in US dollars.");
  return (
    <td className={styles.note}>
      <CornerDownRight />
      {refusal ? (
        <p key="refusal" className={styles.refusal} role="alert">
          {refusal.message} {refusal.next_step}
        </p>
      ) : (
        <p role="status">
          {advice} {effect?.wallet_note}
        </p>
      )}
      {typed !== null && (
        <span className={styles.keys}>
          <kbd>Enter</kbd> Save <kbd>Esc</kbd> Cancel
        </span>
      )}
    </td>
  );
}

/** The line under a saved price that the owner should know more about. */
export function RowNote({ icon: Icon, children }: { icon: LucideIcon; children: string }) {
  return (
    <td className={styles.note}>
      <Icon />
      <p>{children}</p>
    </td>
  );
}

function describe(item: ItemView, { price, calls, would_charge_micros }: PriceEffect): string {
  const { kind, price: before, rules, free_per_day } = item;
  const { use } = KINDS[kind];
  const was = `Was ${formatPrice(before).toLowerCase()}.`;
  const each = rules > 0 || free_per_day > 0 ? `Its rules stay, and every other ${use}` : `Each ${use}`;
  if (price.access === "hidden") return `${was} Buyers will not see it.`;
  if (price.access === "free") return `${was} ${each} will be free.`;
  if (calls === 0) return `${was} ${each} will cost ${formatPrice(price)}.`;
  return `${was} At ${formatPrice(price)}, the last day's ${plural(calls, use)} would have cost ${formatMoney(would_charge_micros)}.`;
}
