import { Wallet } from "lucide-react";
import { useState } from "react";
import type { Mode, WalletOptions, WalletView } from "../../../api/generated";
import { useCommand, useRead } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Confirm } from "../../../components/Confirm";
import { Loaded } from "../../../components/Loaded";
import { ErrorNotice } from "../../../components/Notice";
import { formatMoney } from "../../../format/money";
import { type Fact, Facts, RailCard } from "../RailCard";
import { presetAt } from "./draft";
import { WalletForm } from "./WalletForm";

type Props = { mode: Mode; wallet: WalletView | undefined };

export function WalletCard({ mode, wallet }: Props) {
  const options = useRead("wallet_options", { mode });
  const [doing, setDoing] = useState<"edit" | "turn-off">();
  const close = () => setDoing(undefined);
  return (
    <RailCard
      icon={Wallet}
      title="Agent wallets"
      about="Agents pay in USDC by themselves, over x402 or MPP, straight to your address."
      on={wallet !== undefined}
      actions={
        doing !== "edit" && (
          <>
            <Button onClick={() => setDoing("edit")}>{wallet ? "Edit" : "Set up"}</Button>
            {wallet && <Button onClick={() => setDoing("turn-off")}>Turn off</Button>}
          </>
        )
      }
    >
      <ErrorNotice error={wallet?.problem ?? null} />
      <Loaded query={options}>
        {(options) =>
          doing === "edit" ? (
            <WalletForm mode={mode} options={options} saved={wallet} onClose={close} />
          ) : (
            wallet && <Facts facts={factsOf(wallet, options)} />
          )
        }
      </Loaded>
      {doing === "turn-off" && <TurnOff mode={mode} onClose={close} />}
    </RailCard>
  );
}

function factsOf(wallet: WalletView, options: WalletOptions): Fact[] {
  const preset = presetAt(wallet.facilitator_url, options);
  const minimum = {
    label: "Smallest payment",
    value: `${formatMoney(wallet.minimum_micros)}; cheaper calls need credit`,
  };
  return [
    { label: "Receiving address", value: wallet.pay_to, code: true },
    { label: "Network", value: wallet.network_name },
    { label: "Facilitator", value: preset?.name ?? wallet.facilitator_url, code: !preset },
    ...(wallet.minimum_micros > 0 ? [minimum] : []),
    { label: "Node", value: wallet.rpc_origin ?? "Public", code: wallet.rpc_origin !== null },
    { label: "Bazaar", value: wallet.bazaar ? "Listed" : "Not listed" },
  ];
}

function TurnOff({ mode, onClose }: { mode: Mode; onClose: () => void }) {
  const remove = useCommand("rail_remove_wallet");
  return (
    <Confirm
      destructive
      title={`Stop taking wallet payments in ${mode} mode?`}
      description="From the next call, wallets are no longer offered a way to pay. Past sales stay in the ledger, and buyers keep their credit."
      action="Turn off"
      command={remove}
      onConfirm={() => remove.mutate({ mode }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
