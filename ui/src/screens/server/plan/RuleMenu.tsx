import * as Menu from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { useRef } from "react";
import { IconButton } from "../../../components/Button";
import server from "../Server.module.css";
import styles from "./Plan.module.css";

export type RuleAction = { label: string; icon: LucideIcon; possible: boolean; run: () => void };

export function RuleMenu({ name, actions }: { name: string; actions: RuleAction[] }) {
  const picked = useRef<RuleAction>(undefined);

  // An action places the focus itself, which it can only do once the menu has let go of it.
  function runPicked(closing: Event) {
    if (!picked.current) return;
    closing.preventDefault();
    picked.current.run();
    picked.current = undefined;
  }

  return (
    <Menu.Root modal={false}>
      <Menu.Trigger asChild>
        <IconButton className={styles.tool} icon={Ellipsis} label={`More for ${name}`} />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Content className={server.menu} align="end" sideOffset={4} onCloseAutoFocus={runPicked}>
          {actions.map((action) => (
            <Menu.Item
              key={action.label}
              className={server.entry}
              disabled={!action.possible}
              onSelect={() => {
                picked.current = action;
              }}
            >
              <action.icon /> {action.label}
            </Menu.Item>
          ))}
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  );
}
