import {
  Archive,
  ArchiveRestore,
  ArrowLeftRight,
  Copy,
  Globe,
  Import,
  Keyboard,
  KeyRound,
  Monitor,
  Moon,
  Play,
  ScrollText,
  Server,
  Settings,
  Square,
  Sun,
  Tag,
  Tags,
  Trash,
  Truck,
} from "lucide-react";
import { rereadAfter } from "../../api/cache";
import { control } from "../../api/control";
import type { ItemView, KindView, Mode, ServerView } from "../../api/generated";
import { INSTALLED } from "../../screens/import/candidates";
import { formatPrice } from "../../screens/server/items/PriceEditor";
import { openDialog } from "../../state/dialog";
import { showLedger, usePreferences } from "../../state/preferences";
import { navigate, openInServer } from "../../state/route";
import { SCREEN_NAMES, SCREENS } from "../screens";
import { MOD } from "../shortcuts";
import type { Entry } from "./entry";

/** Payments is also found by the name of any provider that can be set up there. */
export function screenEntries(providers: KindView[]): Entry[] {
  return SCREEN_NAMES.map((screen) => {
    const { label, also, icon, key } = SCREENS[screen];
    const kinds = screen === "payments" ? providers.map(({ kind }) => kind) : [];
    return { label, also: [...kinds, also].join(" "), icon, keys: [MOD, key], run: () => navigate({ screen }) };
  });
}

export function serverEntry({ name }: ServerView): Entry {
  return { label: name, also: "server", icon: Server, run: () => navigate({ screen: "servers", server: name }) };
}

export function priceEntry(server: string, { kind, name, price }: ItemView): Entry {
  return {
    label: name,
    detail: `${server} ${kind} · ${formatPrice(price)}`,
    also: "set change price",
    icon: Tag,
    run: () => openInServer(server, { item: { kind, name }, editing: true }),
  };
}

export function serverActions(server: ServerView): Entry[] {
  const { name, state, url, public_url } = server;
  const send = (command: "server_start" | "server_stop") => () =>
    control(command, { server: name }).then(() => rereadAfter(command));
  return [
    state === "stopped"
      ? { label: `Start ${name}`, icon: Play, run: send("server_start") }
      : { label: `Stop ${name}`, icon: Square, run: send("server_stop") },
    { label: `Price all of ${name}…`, icon: Tags, run: () => openDialog({ type: "price-all", server }) },
    { label: `Copy the URL of ${name}`, icon: Copy, run: () => copy(public_url ?? url) },
    { label: `Logs of ${name}`, icon: ScrollText, run: () => openInServer(name, { tab: "logs" }) },
    {
      label: `Settings of ${name}`,
      also: "mode variables",
      icon: Settings,
      run: () => openInServer(name, { tab: "settings" }),
    },
    {
      label: `Publish ${name}`,
      also: "go live snippets",
      icon: Globe,
      run: () => navigate({ screen: "publish", server: name }),
    },
    { label: `Remove ${name}…`, also: "delete", icon: Trash, run: () => openDialog({ type: "remove", server: name }) },
  ];
}

function copy(text: string): Promise<void> {
  return navigator.clipboard.writeText(text).catch(() => {
    throw { message: "The clipboard refused it.", next_step: `Copy it from here: ${text}` };
  });
}

const THEMES = [
  { theme: "light", icon: Sun },
  { theme: "dark", icon: Moon },
  { theme: "system", icon: Monitor },
] as const;

export function windowActions(ledger: Mode): Entry[] {
  const other = ledger === "test" ? "live" : "test";
  return [
    { label: "Import servers…", icon: Import, run: () => openDialog({ type: "import", origin: INSTALLED }) },
    { label: `Issue a ${ledger} key…`, also: "buyer", icon: KeyRound, run: () => openDialog({ type: "issue-key" }) },
    { label: "Back up now…", also: "backup", icon: Archive, run: () => openDialog({ type: "back-up" }) },
    { label: "Restore a backup…", icon: ArchiveRestore, run: () => openDialog({ type: "restore" }) },
    { label: "Move to another computer…", icon: Truck, run: () => openDialog({ type: "move" }) },
    { label: `Show the ${other} ledger`, icon: ArrowLeftRight, keys: [MOD, "L"], run: () => showLedger(other) },
    {
      label: "Keyboard shortcuts",
      also: "help",
      icon: Keyboard,
      keys: ["?"],
      run: () => openDialog({ type: "shortcuts" }),
    },
    ...THEMES.map(({ theme, icon }) => ({
      label: `Use the ${theme} theme`,
      icon,
      run: () => usePreferences.setState({ theme }),
    })),
  ];
}
