// What the books should say, as plain lists. It has no accounts, entries or rollups, so it shares no reasoning
// with the ledger.

import type { RowType } from "../../ui/src/api/generated";

export interface Server {
  id: string;
  name: string;
  isRemoved: boolean;
}

/** A row behind Earned. */
export interface Line {
  type: RowType;
  at: Date;
  buyer: string;
  sale?: Sale;
  charged: number;
  refunded: number;
  earned: number;
  cost: number;
}

export interface Sale {
  id: number;
  server: Server;
  tool: string;
  buyer: string;
  price: number;
  gifted: number;
}

/** A row behind Received. */
export interface Movement {
  at: Date;
  buyer: string;
  amount: number;
}

export class Model {
  /** Oldest first, as are the movements. */
  readonly lines: Line[] = [];
  readonly movements: Movement[] = [];
  /** `paid` is below zero for a buyer in debt. */
  readonly purses = new Map<string, { paid: number; gift: number }>();

  constructor(private readonly now: () => Date) {}

  balance(buyer: string): number {
    const { paid, gift } = this.purse(buyer);
    return paid + gift;
  }

  give(buyer: string, amount: number): void {
    const purse = this.purse(buyer);
    purse.gift += amount;
    const forgiven = Math.min(purse.gift, Math.max(-purse.paid, 0));
    purse.gift -= forgiven;
    purse.paid += forgiven;
  }

  sell(call: Omit<Sale, "gifted">, cost: number): Sale {
    const purse = this.purse(call.buyer);
    const sale = { ...call, gifted: Math.min(call.price, purse.gift) };
    const earned = sale.price - sale.gifted;
    purse.gift -= sale.gifted;
    purse.paid -= earned;
    this.add("call", sale.buyer, { sale, charged: sale.price, earned, cost });
    return sale;
  }

  refundCall(sale: Sale): void {
    this.add("call_refund", sale.buyer, { sale, refunded: sale.price, earned: sale.gifted - sale.price });
    this.credit(sale.buyer, sale.price - sale.gifted);
    this.give(sale.buyer, sale.gifted);
  }

  /** A payment, or a dispute that was won. */
  receive(buyer: string, amount: number): void {
    this.movements.push({ at: this.now(), buyer, amount });
    this.credit(buyer, amount);
  }

  /** A payment's refund, or a dispute. */
  takeBack(buyer: string, amount: number): void {
    this.movements.push({ at: this.now(), buyer, amount: -amount });
    const purse = this.purse(buyer);
    const spent = amount - Math.max(purse.paid, 0);
    if (spent > 0) this.add("payment_refund", buyer, { earned: -spent });
    purse.paid -= amount;
    this.give(buyer, 0);
  }

  private credit(buyer: string, amount: number): void {
    const purse = this.purse(buyer);
    const repaid = Math.min(amount, -purse.paid);
    if (repaid > 0) this.add("debt_repaid", buyer, { earned: repaid });
    purse.paid += amount;
  }

  private add(type: RowType, buyer: string, rest: Partial<Line>): void {
    this.lines.push({ type, buyer, at: this.now(), charged: 0, refunded: 0, earned: 0, cost: 0, ...rest });
  }

  private purse(buyer: string) {
    const purse = this.purses.get(buyer) ?? { paid: 0, gift: 0 };
    this.purses.set(buyer, purse);
    return purse;
  }
}
