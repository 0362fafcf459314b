import { Activity, ChartColumn, CreditCard, Globe, type LucideIcon, Plus, Server, Settings, Users } from "lucide-react";
import type { ComponentType } from "react";
import type { Mode } from "../api/generated";
import { BuyersScreen } from "../screens/buyers/BuyersScreen";
import { EarningsScreen } from "../screens/earnings/EarningsScreen";
import { FeedScreen } from "../screens/feed/FeedScreen";
import { PaymentsScreen } from "../screens/payments/PaymentsScreen";
import { PublishScreen } from "../screens/publish/PublishScreen";
import { ToFix } from "../screens/publish/ToFix";
import { OpenServer } from "../screens/server/OpenServer";
import { SettingsScreen } from "../screens/settings/SettingsScreen";
import { WelcomeScreen } from "../screens/welcome/WelcomeScreen";

type Screen = {
  label: string;
  icon: LucideIcon;
  /** Opens the screen, with Ctrl or ⌘. */
  key: string;
  Page: ComponentType<{ mode: Mode }>;
  /** Whether it shows one ledger, and so starts afresh with the other. */
  isOfLedger?: boolean;
  /** Other words that find it in the palette. */
  also?: string;
  /** Stands beside its link. */
  Mark?: ComponentType;
};

// The return type keeps the screens' names from depending on their pages, which navigate by those names.
const screen = (described: Screen): Screen => described;

/** Every screen, in the order of the sidebar. Links, shortcuts and the palette all come from here. */
export const SCREENS = {
  servers: screen({ label: "Servers", icon: Server, key: "1", Page: OpenServer }),
  feed: screen({ label: "Feed", icon: Activity, key: "2", Page: FeedScreen, isOfLedger: true, also: "calls history" }),
  earnings: screen({
    label: "Earnings",
    icon: ChartColumn,
    key: "3",
    Page: EarningsScreen,
    isOfLedger: true,
    also: "export csv statement audit profit",
  }),
  buyers: screen({ label: "Buyers", icon: Users, key: "4", Page: BuyersScreen, isOfLedger: true, also: "keys credit" }),
  payments: screen({
    label: "Payments",
    icon: CreditCard,
    key: "5",
    Page: PaymentsScreen,
    isOfLedger: true,
    also: "wallet refund webhooks",
  }),
  publish: screen({
    label: "Publish",
    icon: Globe,
    key: "6",
    Page: PublishScreen,
    Mark: ToFix,
    also: "tunnel public address go live checklist doctor snippets registry",
  }),
  settings: screen({
    label: "Settings",
    icon: Settings,
    key: ",",
    Page: SettingsScreen,
    also: "port limits backups login awake notifications",
  }),
  "add-server": screen({ label: "Add a server", icon: Plus, key: "N", Page: WelcomeScreen }),
};

export type ScreenName = keyof typeof SCREENS;

export const SCREEN_NAMES = Object.keys(SCREENS) as ScreenName[];
