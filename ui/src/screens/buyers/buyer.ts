import type { BuyerView, Mode } from "../../api/generated";
import { shortenId } from "../../format/id";

export type BuyerProps = { mode: Mode; buyer: BuyerView };

export type DialogProps = BuyerProps & { onClose: () => void };

export function nameOf({ id, label }: BuyerView): string {
  return shortenId(label ?? id);
}
