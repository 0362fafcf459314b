import { Braces, FileText, type LucideIcon, MessageSquareText, Wrench } from "lucide-react";
import type { Item, ItemKind } from "../api/generated";

type Kind = {
  label: string;
  noun: string;
  /** What a buyer pays for. */
  use: string;
  icon: LucideIcon;
  namedByUri: boolean;
};

export const KINDS: Record<ItemKind, Kind> = {
  tool: { label: "Tool", noun: "tool", use: "call", icon: Wrench, namedByUri: false },
  resource: { label: "Resource", noun: "resource", use: "read", icon: FileText, namedByUri: true },
  template: { label: "Template", noun: "template", use: "read", icon: Braces, namedByUri: true },
  prompt: { label: "Prompt", noun: "prompt", use: "call", icon: MessageSquareText, namedByUri: false },
};

/** A name is unique only within its kind. */
export function keyOf({ kind, name }: Item): string {
  return `${kind} ${name}`;
}
