import { Store } from "lucide-react";
import { useState } from "react";
import type { SellerView } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { formatMoney } from "../../../format/money";
import { type Fact, Facts, RailCard } from "../RailCard";
import { contactOf, SellerForm } from "./SellerForm";

export function SellerCard({ seller }: { seller: SellerView }) {
  const [editing, setEditing] = useState(false);
  return (
    <RailCard
      icon={Store}
      title="Your pages"
      about="What buyers see on payment pages and storefronts, in both modes."
      actions={!editing && <Button onClick={() => setEditing(true)}>Edit</Button>}
    >
      {editing ? <SellerForm saved={seller} onClose={() => setEditing(false)} /> : <Facts facts={factsOf(seller)} />}
    </RailCard>
  );
}

function factsOf(seller: SellerView): Fact[] {
  return [
    { label: "Name", value: seller.name ?? "Not set" },
    { label: "Tagline", value: seller.tagline ?? "" },
    { label: "Contact", value: contactOf(seller) },
    { label: "Terms", value: seller.terms_url ?? "" },
    { label: "Credit on offer", value: seller.amounts_micros.map(formatMoney).join(" · ") },
  ].filter(({ value }) => value !== "");
}
