import { Activity, ChartColumn, CreditCard, Globe, type LucideIcon, Plus, Server, Settings, Users } from "lucide-react";
import type { Route } from "../state/route";

/** `key` opens the screen, with Ctrl or ⌘. */
export const SCREENS: { screen: Route["screen"]; label: string; icon: LucideIcon; key: string }[] = [
  { screen: "servers", label: "Servers", icon: Server, key: "1" },
  { screen: "feed", label: "Feed", icon: Activity, key: "2" },
  { screen: "earnings", label: "Earnings", icon: ChartColumn, key: "3" },
  { screen: "buyers", label: "Buyers", icon: Users, key: "4" },
  { screen: "payments", label: "Payments", icon: CreditCard, key: "5" },
  { screen: "publish", label: "Publish", icon: Globe, key: "6" },
  { screen: "settings", label: "Settings", icon: Settings, key: "," },
  { screen: "add-server", label: "Add a server", icon: Plus, key: "N" },
];
