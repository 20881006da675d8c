"use strict";

// A page served over plain HTTP has no clipboard API, and a browser may refuse it.
function copyByEvent(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

for (const button of document.querySelectorAll(".passage button")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const exact = button.dataset.exact;
    const text = exact ? JSON.parse(exact) : button.parentElement.querySelector("pre").textContent;
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      copied = copyByEvent(text);
    }
    button.textContent = copied ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
