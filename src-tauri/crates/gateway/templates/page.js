// Adds a button to each text that is there to be copied. Without it, a tap selects the whole text.
for (const text of navigator.clipboard ? document.querySelectorAll("pre.copy") : []) {
  const button = document.createElement("button");
  button.type = "button";
  button.className = "plain compact";
  button.textContent = "Copy";
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  });
  const box = document.createElement("div");
  box.className = "copy-box";
  text.replaceWith(box);
  box.append(text, button);
}
