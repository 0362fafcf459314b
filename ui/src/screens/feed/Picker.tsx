import * as Popover from "@radix-ui/react-popover";
import { Command } from "cmdk";
import { ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ApiError } from "../../api/generated";
import { ErrorNotice } from "../../components/Notice";
import styles from "./Picker.module.css";

/** More are reached by typing. */
export const MOST_CHOICES = 50;

type Props = {
  noun: string;
  /** Undefined while it narrows nothing. */
  chosen: string | undefined;
  onClear: () => void;
  /** The choices for what has been typed. They are drawn, and so read, only while the menu is open. */
  children: (search: string, close: () => void) => ReactNode;
};

/** A filter with too many choices for a plain menu. */
export function Picker({ noun, chosen, onClear, children }: Props) {
  // Undefined while the menu is closed.
  const [search, setSearch] = useState<string>();
  const close = () => setSearch(undefined);

  function clear() {
    onClear();
    close();
  }

  return (
    <Popover.Root open={search !== undefined} onOpenChange={(open) => setSearch(open ? "" : undefined)}>
      <Popover.Trigger className={styles.trigger} data-chosen={chosen !== undefined} title={`Filter by ${noun}`}>
        <bdi className="truncate">{chosen ?? `All ${noun}s`}</bdi>
        <ChevronDown />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className={styles.menu} aria-label={`Filter by ${noun}`} align="start" sideOffset={4}>
          <Command label={`Find a ${noun}`} shouldFilter={false} loop>
            <Command.Input
              className={styles.search}
              aria-label={`Find a ${noun}`}
              placeholder={`Find a ${noun}`}
              value={search ?? ""}
              onValueChange={setSearch}
            />
            <Command.List className={styles.choices}>
              {!search && (
                <Choice id="all" onPick={clear}>
                  All {noun}s
                </Choice>
              )}
              {children(search?.trim().toLowerCase() ?? "", close)}
            </Command.List>
          </Command>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function Choice({ id, onPick, children }: { id: string; onPick: () => void; children: ReactNode }) {
  return (
    <Command.Item className={styles.choice} value={id} onSelect={onPick}>
      {children}
    </Command.Item>
  );
}

/** What follows the choices: why there are none, or that there are more. */
export function ChoicesNote({
  total,
  isPending,
  error,
}: {
  total: number;
  isPending?: boolean;
  error?: ApiError | null;
}) {
  if (error) return <ErrorNotice error={error} />;
  const note = isPending ? "Loading…" : total === 0 ? "Nothing matches." : total > MOST_CHOICES && "Type to find more.";
  return note && <small className={styles.note}>{note}</small>;
}
