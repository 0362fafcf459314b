import { CreditCard, RotateCw, Webhook } from "lucide-react";
import { useState } from "react";
import type { KindView, Mode, ProviderView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { RailCard } from "../RailCard";
import { ProviderFacts } from "./ProviderFacts";
import { ProviderForm } from "./ProviderForm";

type Props = { mode: Mode; kind: KindView; saved: ProviderView | undefined };

/** A checkout provider's card. All that differs between providers comes from `kind`. */
export function ProviderCard({ mode, kind, saved }: Props) {
  const check = useCommand("rail_check");
  const [editing, setEditing] = useState(false);
  const editLabel = kind.can_be_asked ? "Replace key" : "Edit";

  function edit() {
    check.reset();
    setEditing(true);
  }

  return (
    <RailCard
      icon={kind.can_be_asked ? CreditCard : Webhook}
      title={kind.title}
      about={kind.about}
      on={saved !== undefined}
      actions={
        !editing && (
          <>
            {saved?.sync && (
              <Button icon={RotateCw} busy={check.isPending} onClick={() => check.mutate({ mode, kind: kind.kind })}>
                Check now
              </Button>
            )}
            <Button onClick={edit}>{saved ? editLabel : "Set up"}</Button>
          </>
        )
      }
    >
      {editing ? (
        <ProviderForm mode={mode} kind={kind} saved={saved} onClose={() => setEditing(false)} />
      ) : (
        saved && <ProviderFacts provider={saved} checkError={check.error} />
      )}
    </RailCard>
  );
}
